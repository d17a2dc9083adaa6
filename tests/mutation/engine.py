"""engine.py [NUMBER...]: makes small edits to the C engine, one at a time. The tests must fail.

Run it from the root. It stops at once if an edit in `edits.py` no longer applies.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from edits import EDITS

STAGE = Path("build/mutation/engine").resolve()
TESTS = [
    "tests/fast/test_against_reference.py",
    "tests/api/test_solve.py",
    "tests/fast/test_rounding.py",
    "tests/fast/test_proximal.py",
    "tests/fast/test_baselines.py",
    "tests/fast/test_auto.py",
    "tests/fast/test_hard_sparse_data.py",
    "tests/fast/test_classes.py",
    "tests/fast/test_groups.py",
    "tests/fast/test_l1.py",
]
HANG_SECONDS = 1800

# Without forced inlining, the engine builds in seconds.
RULES = """
passcode/fast/libpasscode.so: $(patsubst %.c,%.o,$(wildcard csrc/*.c csrc/*/*.c))
\t$(CC) -shared -pthread $^ -lm -o $@
CFLAGS = -std=c11 -O1 -fPIC -pthread -Icsrc -MMD -Dalways_inline=unused
-include $(wildcard csrc/*.d csrc/*/*.d)
"""


def stage():
    """A copy of the package that comes before the installed one, with the C sources."""
    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree("api", STAGE / "passcode")
    for folder in ("reference", "fast", "proofs_check"):
        shutil.copytree(folder, STAGE / "passcode" / folder)
    shutil.copytree("csrc", STAGE / "csrc")
    (STAGE / "Makefile").write_text(RULES)


def first_failure():
    subprocess.run(["make", "--silent", "-C", STAGE], check=True)
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-pno:cacheprovider", *TESTS]
    environment = os.environ | {"PYTHONPATH": str(STAGE), "HYPOTHESIS_PROFILE": "mutation"}
    try:
        ran = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=HANG_SECONDS
        )
    except subprocess.TimeoutExpired:
        return "a hang"
    if ran.returncode < 0:
        return "a crash"
    if ran.returncode > 1:
        sys.exit(f"pytest could not run:\n{ran.stdout}{ran.stderr}")
    return ran.stdout.split("FAILED ")[1].split()[0] if ran.returncode else None


def main(numbers):
    edits = [(Path("csrc", name), *edit) for name, listed in EDITS.items() for edit in listed]
    for path, old, _ in edits:
        if (count := path.read_text().count(old)) != 1:
            sys.exit(f"{path} has {old!r} {count} times, not once: update tests/mutation/edits.py")
    stage()
    if failure := first_failure():
        sys.exit(f"with no edit, there is a failure already: {failure}")
    numbers, survivors = numbers or range(len(edits)), 0
    for number in numbers:
        path, old, new = edits[number]
        original = (STAGE / path).read_text()
        (STAGE / path).write_text(original.replace(old, new))
        failure = first_failure()
        (STAGE / path).write_text(original)
        survivors += failure is None
        print(f"{number:2} {path.name}: {old} -> {new}\n   {failure or 'SURVIVED'}", flush=True)
    print(f"{len(numbers) - survivors} of {len(numbers)} mutants died")
    sys.exit(survivors > len(numbers) / 10)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]])
