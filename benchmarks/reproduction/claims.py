"""Each experimental claim of the paper, and its verdict over the data sets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passcode.compare.experiments import SIMULATED
from passcode.compare.results import Comparison

from . import rules
from .rules import FASTER, MANY, OURS, UNDECIDED, Finding, Test


class Claim(NamedTuple):
    """`rule` says what is measured and what passes. `obstacle` is why it may not be testable."""

    text: str
    rule: str
    test: Test | None = None
    obstacle: str = "within the limits on epochs and time"
    only: Sequence[str] | None = None

    def findings(self, comparisons: Mapping[str, Comparison]) -> dict[str, Finding]:
        """For each set that the claim is about."""
        about = {name: c for name, c in comparisons.items() if name in (self.only or comparisons)}
        return {name: self.test(c) if self.test else UNDECIDED for name, c in about.items()}

    def verdict(self, findings: Mapping[str, Finding]) -> str:
        holding, failing, undecided = (
            ", ".join(name for name, finding in findings.items() if finding.holds == outcome)
            for outcome in (True, False, None)
        )
        if not (holding or failing):
            return f"**Not testable** {self.obstacle}"
        if holding and failing:
            return f"**Reproduced** on {holding}; **not** on {failing}"
        word = "**Reproduced**" if holding else "**Not reproduced**"
        return f"{word} on {holding or failing}; not testable on the rest" if undecided else word


_SPARSE = ("rcv1_subset", "tripadvisor", "news20_bigram")
_NO_LIBLINEAR, _NO_ROOM = "without LIBLINEAR", "on this hardware: too little memory or time"
_LATER = "Median excess in epochs 10 to 20"
_LIKE_SERIAL = "Epochs to 1%, Atomic / Wild / serial; at most a quarter, or one, more"
_BEFORE_COCOA = f"{_LATER}, Atomic / Wild / CoCoA; CoCoA's is 1.5 times as large"

SPEED = [
    Claim(
        "Lock is slower than serial DCD: 0.27× on 2 threads.",
        "Speed-up on 2 threads, below 0.95",
        rules.speed_up("lock", 2, lambda ratio: ratio < 1 / FASTER),
    ),
    Claim(
        "Atomic is 1.75× as fast as serial DCD on 2 threads.",
        "Speed-up on 2 threads, at least 1.40 (80% of the paper's)",
        rules.speed_up("atomic", 2, lambda ratio: ratio >= 0.8 * 1.75),
    ),
    Claim(
        "Wild is 1.90× as fast as serial DCD on 2 threads.",
        "Speed-up on 2 threads, at least 1.52 (80% of the paper's)",
        rules.speed_up("wild", 2, lambda ratio: ratio >= 0.8 * 1.9),
    ),
    Claim(
        "Wild is 6× to 8× as fast on 10 threads.",
        "Speed-up on 10 threads, at least 6",
        rules.speed_up("wild", 10, lambda ratio: ratio >= 6),
        "on this hardware: it needs 10 cores",
    ),
    Claim("Wild is faster than Atomic.", "Ratio of speed-ups, above 1.05", rules.wild_is_faster),
]

OTHERS = [
    Claim(
        "After Wild, ŵ predicts better than w̄.",
        "Accuracy, ŵ / w̄; at least 0.1 points higher",
        rules.w_hat_is_better("bare", None),
    ),
    Claim(
        f"The same on {MANY} threads (simulated).",
        "Accuracy, ŵ / w̄; at least 0.1 points higher",
        rules.w_hat_is_better("simulated", MANY),
    ),
    Claim(
        "Wild's ŵ predicts as well as LIBLINEAR.",
        "Accuracy, Wild / LIBLINEAR; at most 0.2 points lower",
        rules.matches_liblinear("wild"),
        _NO_LIBLINEAR,
    ),
    Claim(
        "On sparse data, an epoch of Lock, Atomic or Wild is worth a serial one.",
        "Epochs to 1%, Lock / Atomic / Wild / serial; at most a quarter, or one, more",
        rules.like_serial(["lock", *OURS]),
        only=_SPARSE,
    ),
    Claim(
        f"The same for Atomic and Wild on {MANY} threads (simulated).",
        _LIKE_SERIAL,
        rules.like_serial(OURS, simulated=True),
        only=_SPARSE,
    ),
    Claim(
        "Per epoch, Atomic and Wild converge much faster than CoCoA.",
        _BEFORE_COCOA,
        rules.ahead_of_cocoa(),
    ),
    Claim(
        f"The same on {MANY} threads (simulated).",
        _BEFORE_COCOA,
        rules.ahead_of_cocoa(simulated=True),
    ),
    Claim(
        f"On covtype, Atomic, Wild and CoCoA all converge more slowly ({MANY} threads, simulated).",
        f"{_LATER}, Atomic / Wild / CoCoA / serial; each a quarter above serial's",
        rules.later_excess(
            [*SIMULATED, "serial"], lambda rest, serial: min(rest) > 1.25 * serial, simulated=True
        ),
        only=["covtype"],
    ),
    Claim(
        "Atomic and Wild beat CoCoA in time.",
        "Seconds to 0.1% in bare runs, Atomic / Wild / CoCoA; both faster",
        rules.sooner("bare", "cocoa"),
    ),
    Claim(
        "The same with shrinking.",
        "Seconds to 0.1% in whole solves, Atomic / Wild / CoCoA; both faster",
        rules.sooner("solve", "cocoa"),
        "within the limit on time",
    ),
    Claim(
        "Atomic and Wild beat serial LIBLINEAR in time (on the paper's 10 threads).",
        "Seconds to 0.1% in whole solves, Atomic / Wild / LIBLINEAR; both faster",
        rules.sooner("solve", "liblinear"),
        _NO_LIBLINEAR,
    ),
    Claim(
        "CoCoA reaches LIBLINEAR's accuracy in the end.",
        "Accuracy, CoCoA / LIBLINEAR; at most 0.2 points lower",
        rules.matches_liblinear("cocoa"),
        _NO_LIBLINEAR,
    ),
    Claim(
        "AsySCD is orders of magnitude slower than Atomic and Wild.",
        "Seconds to 0.1% in bare runs, Atomic / Wild / AsySCD; at least 10 times",
        rules.sooner("bare", "asyscd", 10),
        _NO_ROOM,
    ),
    Claim(
        "AsySCD is slower even without its initialisation.",
        "The same without initialisation; both faster",
        rules.sooner("bare", "asyscd", setup=False),
        _NO_ROOM,
    ),
    Claim(
        "AsySCD scales, yet has no speed-up over serial DCD.",
        "On 2 threads, speed-up (below 1) / gain on its own 1 thread (at least 1.5)",
        rules.asyscd_scales_in_vain,
        _NO_ROOM,
    ),
    Claim(
        "AsySCD's Hessian for covtype does not fit in 256 GB.",
        "8n² bytes",
        rules.hessian_is_too_large,
        only=["covtype"],
    ),
    Claim(
        "On webspam, 99% accuracy takes Wild 1.6 s, Atomic 2 s, LIBLINEAR 10 s and CoCoA 11.5 s.",
        "",
        obstacle="here: it needs webspam and 10 cores",
    ),
    Claim(
        "On kddb, CoCoA is the most accurate early on.",
        "",
        obstacle="here: it needs kddb and 10 cores",
    ),
]


def all_claims(comparisons: Mapping[str, Comparison]) -> list[Claim]:
    density = Claim(
        "The denser the data, the more Wild gains on Atomic.",
        "Share of entries that are nonzero: Wild's gain. They rise together",
        rules.gain_rises_with_density(comparisons),
    )
    return [*SPEED, density, *OTHERS]
