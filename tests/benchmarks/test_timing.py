from types import SimpleNamespace

from benchmarks.timing import compare


def test_sides_take_turns_and_the_ratio_is_the_median_of_the_rounds():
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
    assert benchmark.extra_info == {"seconds": 2, "baseline_seconds": 8, "ratio": 3}
