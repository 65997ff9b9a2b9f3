"""The machine code that the build makes, and the commands that it lets start without Numba."""

import os
import shutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest

from rcc.models.classifiers.trees import sweep_to_leaves
from rcc.models.features.measures.arithmetic import take_logs
from rcc.stats.ranks import _number_levels
from rcc.support import prebuilt

needs_build = pytest.mark.skipif(
    not (prebuilt.is_current() or (os.environ.get("CI") and prebuilt.is_supported())),
    reason="run python -m tools.build_kernels",
)


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@needs_build
@pytest.mark.parametrize("flags", [[], ["--adjust", "z"], ["--time", "t"], ["--group", "site"]])
def test_the_command_answers_as_the_library_does_without_its_heaviest_imports(
    flags, tmp_path, parabola, cli
):
    rows = len(parabola[0])
    others = np.random.default_rng(0).normal(size=rows), np.arange(rows), np.arange(rows) % 7
    path = tmp_path / "table.csv"
    np.savetxt(path, np.c_[*parabola, *others], "%.5f", ",", header="x,y,z,t,site", comments="")
    arguments = ["predict", str(path), "--columns", "x", "y", "--json", *flags]
    done = run("-X", "importtime", "-m", "rcc", *arguments)
    assert done.stdout == cli(*arguments)[1]
    loaded = {line.split("|")[-1].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert flags or not loaded & {"numba", "scipy", "sklearn", "matplotlib", "pydantic"}


@needs_build
def test_an_edited_source_is_compiled_anew_and_the_wait_is_explained(tmp_path):
    package = shutil.copytree(
        prebuilt.PACKAGE, tmp_path / "rcc", ignore=shutil.ignore_patterns("bundled", "__pycache__")
    )
    script = (
        "from rcc.support.environment import own_this_process; own_this_process();"
        "from rcc.stats.normal import normal_quantiles as f; print(f([0.6])[0] > 0)"
    )
    before = run("-c", script, cwd=tmp_path)
    assert (before.stdout, before.stderr) == ("True\n", "")
    source = package / "stats/normal.py"
    source.write_text(source.read_text().replace("= centred * _ratio", "= -centred * _ratio"))
    after = run("-c", script, cwd=tmp_path)
    assert after.stdout == "False\n" and after.stderr.startswith("Compiling")


def test_arrays_of_another_type_or_layout_get_the_same_result():
    values = np.float32([5, 0, 1, 0, 5, 0])[::2]
    codes, sizes = np.empty(3, np.int64), np.zeros(3, np.int64)
    _number_levels(values, values.argsort(), codes, sizes)
    assert (codes.tolist(), sizes.tolist()) == ([1, 0, 1], [1, 2, 0])


def test_logarithms_are_numpys():
    values = np.r_[np.geomspace(1e-300, 1e300, 999), np.linspace(0.5, 2, 999)]
    take_logs(found := values.copy())
    assert found == pytest.approx(np.log(values), rel=1e-15, abs=1e-15)


@needs_build
@pytest.mark.parametrize("library", ["numpy", "llvmlite"])
def test_code_built_for_another_binary_interface_is_not_used(library, monkeypatch):
    installed = import_module(library).__version__
    monkeypatch.setattr(f"{library}.__version__", f"{installed}.post1")
    assert prebuilt.is_current()
    monkeypatch.setattr(f"{library}.__version__", "99.0.0")
    assert not prebuilt.is_current()


@needs_build
@pytest.mark.parametrize(("outputs", "error"), [(2**60, ValueError), (2**50, MemoryError)])
def test_a_built_kernel_raises_its_own_error(outputs, error):
    """The kernel's first step makes an array of `outputs` rows: too many to count, or to hold."""
    splits, leaves = np.empty((0, 4), np.int32), np.empty((0, outputs), np.float32)
    arrays = np.empty(0, np.int32), splits, splits.view(np.float32), leaves, np.empty((0, 0))
    with pytest.raises(error):
        sweep_to_leaves.built(np.empty((0, 64), np.float32), *arrays)
