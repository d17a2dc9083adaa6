from dataclasses import replace
from pathlib import Path

import pytest

from passcode.compare.results import Point, Run
from passcode.compare.tables import arrival_table, speed_table, wild_table
from support.comparisons import bare, comparison_of

COMPARISON = comparison_of(
    *(bare("serial", 1, pace, repeat=k) for k, pace in enumerate([2, 1, 1.25], 1)),
    *(bare("wild", 2, pace, repeat=k, setup=3) for k, pace in enumerate([0.5, 2, 0.8], 1)),
    bare("asyscd", 2, 10, epochs=4),
)


def rows(table):
    return {name: cells for name, *cells in table.rows}


def test_speed_up_is_over_the_best_serial_run_without_initialisation():
    table = rows(speed_table(COMPARISON))
    assert table["Serial DCD"] == ["25 s / 0.80× (0.50–1.00)", "–"]
    assert table["Wild"] == ["–", "16 s / 1.25× (0.50–2.00)"]
    assert table["AsySCD"] == ["–", "40 s for 4 epochs / 0.10×"]


def test_a_speed_up_comes_with_the_latency_between_its_cores():
    wild = replace(bare("wild", 2, 0.5), latency=(245e-9, 55e-9))
    table = rows(speed_table(comparison_of(bare("serial", 1, 1), wild)))
    assert table["Wild"][1] == "10 s / 2.00× at 55–245 ns"


def test_time_to_the_target_includes_initialisation():
    table = rows(arrival_table(COMPARISON))
    assert table["Wild"][:3] == ["2", "10", "11 s (8–23)"]
    assert table["AsySCD"][1:3] == ["not reached", "not reached"]
    assert table["Lock"][1:3] == ["–", "–"]


@pytest.mark.parametrize(("ladder", "used"), [([1, 0.1, 0.01], 0.1), ([1, 0.5], 0.5)])
def test_the_yardstick_is_liblinears_default_or_the_nearest_that_it_reached(ladder, used):
    points = [Point(1, 1, 1, accuracy=1 - e, tolerance=e) for e in ladder]
    table = wild_table(comparison_of(Run("solve", "liblinear", 1, points=points)))
    assert table.rows[0][table.header.index(f"LIBLINEAR -e {used}")] == f"{1 - used:.2%}"


def test_the_csv_is_as_in_version_1():
    comparison = comparison_of(
        replace(bare("wild", 2, 0.5, repeat=3, epochs=2), note="stopped at the time limit"),
        Run("bare", "asyscd", 2, note="needs 9.0 GB, and 1.0 GB is available"),
    )
    assert comparison.as_csv() == Path(__file__).with_name("results_v1.csv").read_text()
