"""The manual's `python` and `sh` blocks run, in order, in an empty folder, and its links lead on.

`console` blocks are for the reader's own data and for `make` targets.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def as_one_script(page):
    statement = {
        "python": "exec(compile({!r}, 'block', 'exec'), globals())",
        "sh": "__import__('subprocess').run(['bash', '-eo', 'pipefail', '-c', {!r}], check=True)",
    }
    blocks = FENCED.findall(page.read_text())
    return "\n".join(statement[kind].format(code) for kind, code in blocks if kind in statement)


@pytest.mark.slow
@every_page
def test_snippets_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-c", as_one_script(page)]
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "ConvergenceWarning" not in ran.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    prose = FENCED.sub("", page.read_text())
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
