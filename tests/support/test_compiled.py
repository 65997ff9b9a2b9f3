import importlib
import os
import subprocess
import sys

import pytest

from rcc.support.jit import reachable_digest

PACKAGE = {
    "constants": "import numpy as np\nSTEP = 1.0\nTABLE = np.array([10.0, 20.0])\nUNUSED = 5\n",
    "helpers": """
from made_up import constants
from made_up.constants import TABLE
from rcc.support.compiled import kernel

@kernel
def shifted(x, by=100.0):
    return x * 2.0 + constants.STEP + TABLE[1] + by

def unrelated():
    return 7
""",
    "top": """
from made_up.helpers import shifted
from rcc.support.compiled import kernel

@kernel
def answer(x):
    return shifted(x)
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write the package with one edit, and import its top kernel anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "made_up").mkdir()

    def load(old="", new=""):
        for name, source in PACKAGE.items():
            path, edited = tmp_path / "made_up" / f"{name}.py", source.replace(old, new)
            if not path.exists() or path.read_text() != edited:
                path.write_text(edited)
        importlib.invalidate_caches()
        forget()
        return importlib.import_module("made_up.top").answer

    def forget():
        for name in ["made_up", *(f"made_up.{name}" for name in PACKAGE)]:
            sys.modules.pop(name, None)

    yield load
    forget()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("STEP = 1.0", "STEP = 2.0", 124),
        ("20.0]", "30.0]", 133),
        ("x * 2.0", "x * 5.0", 126),
        ("+ by", "- by", -77),
        ("by=100.0", "by=200.0", 223),
    ],
)
def test_an_edit_in_another_module_reaches_a_cached_kernel(load, old, new, expected):
    assert load()(1.0) == 123
    assert load(old, new)(1.0) == expected


def test_unrelated_edits_compile_nothing(load):
    load()(1.0)
    for edit in [("UNUSED = 5", "UNUSED = 6"), ("return 7", "return 8"), ("+ by", "+ by  # Why.")]:
        kernel = load(*edit)
        assert kernel(1.0) == 123
        assert kernel.dispatcher.stats.cache_hits and not kernel.dispatcher.stats.cache_misses


def test_another_process_finds_the_same_key(load, tmp_path):
    script = (
        "from made_up.top import answer; from rcc.support.jit import reachable_digest;"
        "print(reachable_digest(answer))"
    )
    expected = reachable_digest(load())
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    found = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert found.strip() == expected
