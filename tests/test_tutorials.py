"""Follows each tutorial word for word, in an empty folder, and checks the outputs that it shows.

A `python` block runs in the page's one namespace, or is saved if its first line is `# name.py`.
An `sh` block runs line by line. A `text` block shows what the block before it prints, errors and
warnings included; in it, `…` stands for any text that is left out.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rcc.cli import main
from rcc.data import real
from tests.conftest import ROOT, need

# The engineer's tutorial starts a pipeline and a server, so it is among the system tests.
TUTORIALS = sorted(set(ROOT.glob("docs/tutorial-*.md")) - {ROOT / "docs/tutorial-engineer.md"})
NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?%?)")


def run_python(code, namespace):
    if file := re.match(r"# (\w+\.py)\n", code):
        Path(file[1]).write_text(code)
    else:
        exec(code, namespace)


def run_shell(code):
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["rcc-causal"]:
            assert main(words[1:]) == 0, line
        elif words[:2] != ["pip", "install"]:
            subprocess.run(line, shell=True, check=True)


def is_close(shown, printed):
    """A count must be exact. A measure may be off by two in its last digit."""
    if shown.isdigit():
        return shown == printed
    shown, printed = shown.rstrip("%"), printed.rstrip("%")
    return abs(float(shown) - float(printed)) < 2.5 * 10 ** -len(shown.partition(".")[2])


def shows(shown, printed):
    """Whether `shown` is `printed`, apart from spacing, last digits and what `…` leaves out."""
    pattern, numbers = "", []
    for part in re.split(r"\s*(…)\s*", " ".join(shown.split())):
        pieces = NUMBER.split(part)
        numbers += pieces[1::2]
        pattern += ".*?" if part == "…" else NUMBER.pattern.join(map(re.escape, pieces[::2]))
    found = re.fullmatch(pattern, " ".join(printed.split()))
    return bool(found) and all(map(is_close, numbers, found.groups()))


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_the_tutorial_prints_what_it_shows(page, tmp_path, monkeypatch, capfd):
    text = page.read_text()
    if "[real]" in text:
        need(real.is_installed(), "the extra `real`, which `make install-real` adds")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    namespace, printed = {}, ""
    assert "```text" in text
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language == "text":
            assert shows(block, printed), f"The page shows\n{block}\nbut it printed\n{printed}"
        elif language == "python":
            run_python(block, namespace)
        elif language == "sh":
            run_shell(block)
        printed = capfd.readouterr().out


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("bmi  adds 5.61\n(71%) in 442 rows.", True),
        ("bmi adds 5.63 (69%) in 442 rows.", True),
        ("… adds 5.61 … rows.", True),
        ("bmi adds 5.64 (71%) in 442 rows.", False),
        ("bmi adds 5.61 (75%) in 442 rows.", False),
        ("bmi adds -5.61 (71%) in 442 rows.", False),
        ("bmi adds 5.61 (71%) in 441 rows.", False),
        ("age adds 5.61 …", False),
        ("bmi adds 5.61", False),
    ],
)
def test_only_spacing_and_last_digits_may_differ(shown, expected):
    assert shows(shown, "bmi adds 5.61 (71%) in 442 rows.\n") == expected
