from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.timing import compare, slowdown


def test_sides_take_turns_and_the_ratio_is_the_median_of_the_rounds(monkeypatch):
    latencies = iter([2.0, 3.0, 1.0])
    monkeypatch.setattr("benchmarks.timing.core_latency", lambda n_threads: next(latencies))
    calls = []

    def side(name, *seconds):
        times = iter(seconds)
        return lambda: (calls.append(name) or next(times), name)

    def pedantic(target, arguments, *, setup, rounds):
        for _ in range(rounds):
            assert setup() is None
            target(*arguments)

    benchmark = SimpleNamespace(name="", disabled=False, extra_info={}, pedantic=pedantic)
    outcomes = compare(benchmark, side("a", 99, 1, 2, 4), side("b", 3, 20, 8), rounds=3)
    assert ("".join(calls), outcomes) == ("abababa", ("a", "b"))
    times = {"seconds": 2, "baseline_seconds": 8, "ratio": 3}
    assert benchmark.extra_info == times | {"least_latency_ns": 1e9, "most_latency_ns": 3e9}


def on_a_busy_host(factor, seed):
    """Pairs of timers. The host's speed wanders and stalls, and each process has its luck."""
    random, speed = np.random.default_rng(seed), 0.0

    def timer(seconds):
        def time():
            nonlocal speed
            speed = 0.95 * speed + random.normal(0, 0.05)
            return seconds * np.exp(speed) * (1 + (random.random() < 0.3) * random.exponential())

        return time

    while True:
        yield timer(factor * random.normal(1, 0.02)), timer(random.normal(1, 0.02))


@pytest.mark.parametrize("factor", [0.7, 1.0, 1.2, 2.0])
def test_a_slowdown_is_told_from_noise(factor):
    for seed in range(30):
        found = slowdown(on_a_busy_host(factor, seed))
        assert found.is_proved == (factor > 1) and (found.is_proved or found.is_ruled_out)


def test_noise_that_hides_the_answer_gives_neither_verdict():
    times = iter([1.0] * 4 + [9.0] * 4 + [0.11] * 4 for _ in range(20))
    seconds = (each for some in times for each in some)
    found = slowdown([(lambda: next(seconds), lambda: 1.0)] * 50)
    assert not found.is_proved and not found.is_ruled_out
