"""Fills page.md with verdicts, tables and figures."""

import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from matplotlib.figure import Figure
from PIL import Image

from passcode.compare.figures import PANELS, as_png, draw_panels, draw_simulation
from passcode.compare.report import CURVES_METHOD, REPEATS_METHOD, SIMULATION_METHOD
from passcode.compare.results import Comparison
from passcode.compare.tables import arrival_table, notes, speed_table, wild_table

from .claims import all_claims
from .rules import Finding


class DataSet(NamedTuple):
    C: float
    origin: str
    epochs: int = 100
    max_seconds: float = 10


SETS = {
    "covtype": DataSet(0.0625, "The paper's: UCI Covertype, type 2 against the rest, in [0, 1]"),
    "rcv1_subset": DataSet(1, "A small part of the paper's rcv1 (RCV1-v2), unit-norm tf-idf"),
    # The largest set gets shorter runs, to keep the whole to minutes.
    "tripadvisor": DataSet(
        1, "Hotel reviews as tf-idf: shaped like rcv1, and nearer its size", 30, 5
    ),
    "news20_bigram": DataSet(2, "The paper's news20, rebuilt from 20 Newsgroups with bigrams"),
}
_TABLES = (arrival_table, speed_table, wild_table)


def write_page(comparisons: Mapping[str, Comparison], docs: Path) -> None:
    (docs / "reproduction").mkdir(parents=True, exist_ok=True)
    for name, comparison in comparisons.items():
        _save(draw_panels(comparison, list(PANELS.values())), docs / f"reproduction/{name}.png")
        _save(draw_simulation(comparison), docs / f"reproduction/{name}_simulated.png")
    first = next(iter(comparisons.values()))
    text = Template(Path(__file__).with_suffix(".md").read_text("utf-8")).substitute(
        machine=first.machine,
        threads=first.protocol.threads[-1],
        rounds=first.protocol.repeats,
        repeats=REPEATS_METHOD,
        curves=CURVES_METHOD,
        simulation=SIMULATION_METHOD,
        data=_data(comparisons),
        captions="\n".join(f"- **{t.title}.** {t.caption}" for t in (f(first) for f in _TABLES)),
        sections="\n\n".join(_section(*item) for item in comparisons.items()),
        **_claims(comparisons),
    )
    (docs / "reproduction.md").write_text(text, "utf-8")


def _save(figure: Figure, path: Path) -> None:
    """With a palette, since the images are committed."""
    image = Image.open(io.BytesIO(as_png(figure, dpi=90))).convert("RGB")
    image.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def _markdown(header: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> str:
    """All but the first `words` columns are aligned right."""
    rule = ["---"] * words + ["--:"] * (len(header) - words)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def _claims(comparisons: Mapping[str, Comparison]) -> dict[str, str]:
    def cell(finding: Finding | None) -> str:
        if finding is None or finding.holds is None:
            return "–"
        return f"{finding.measured} {'✓' if finding.holds else '✗'}"

    verdicts, evidence = [], []
    for count, claim in enumerate(all_claims(comparisons), 1):
        findings = claim.findings(comparisons)
        verdicts.append([count, claim.text, claim.verdict(findings)])
        if any(finding.holds is not None for finding in findings.values()):
            evidence.append([count, claim.rule, *(cell(findings.get(n)) for n in comparisons)])
    return {
        "verdicts": _markdown(["", "The paper says", "Verdict"], verdicts, 3),
        "evidence": _markdown(["", "Measure, and what passes", *comparisons], evidence, 2),
    }


def _data(comparisons: Mapping[str, Comparison]) -> str:
    rows = [
        [
            name,
            SETS[name].origin,
            *(f"{n:,}" for n in (c.facts.rows, c.facts.test_rows, c.facts.features)),
            f"{c.facts.values / c.facts.rows:.0f}",
            f"{c.protocol.C:g}",
            c.protocol.epochs,
            f"{c.protocol.max_seconds:g} s",
            f"{c.gap:.0e}",
        ]
        for name, c in comparisons.items()
    ]
    header = ["Set", "What it is", "Rows", "Test rows", "Features", "Per row", "C"]
    return _markdown([*header, "Epochs", "Limit per run", "Optimum's gap"], rows, 2)


def _section(name: str, comparison: Comparison) -> str:
    tables = (make(comparison) for make in _TABLES)
    remarks = "\n".join(f"- {note}" for note in notes(comparison))
    parts = [
        f"## {name}",
        f"![Objective, accuracy and speed-up on {name}](reproduction/{name}.png)",
        *(f"**{table.title}**\n\n{_markdown(table.header, table.rows)}" for table in tables),
        f"![Simulated threads on {name}](reproduction/{name}_simulated.png)",
        f"Runs left out or cut short:\n\n{remarks}" if remarks else "",
    ]
    return "\n\n".join(filter(None, parts))
