"""The machine code that the build makes, and the commands that it lets start without Numba."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from rcc.models.features.measures.arithmetic import take_logs
from rcc.stats.normal import chi_square_tail, normal_quantiles
from rcc.stats.ranks import _number_levels, levels_of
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


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0]), max_size=30))
def test_levels_are_numpys(values):
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    assert [part.tolist() for part in levels_of(values)] == [codes.tolist(), sizes.tolist()]


def test_normal_quantiles_are_scipys():
    shares = np.r_[np.geomspace(2e-11, 0.5, 300), 1 - np.geomspace(2e-11, 0.5, 300)]
    assert normal_quantiles(shares) == pytest.approx(special.ndtri(shares), abs=1e-13)


@pytest.mark.parametrize("freedom", [1, 2, 3, 9, 80, 81, 5000])
def test_chi_square_tails_are_scipys(freedom):
    for statistic in freedom * np.array([0, 1e-6, 0.3, 1, 1.1, 3, 50]):
        expected = special.chdtrc(freedom, statistic)
        assert chi_square_tail(freedom, statistic) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_logarithms_are_numpys():
    values = np.r_[np.geomspace(1e-300, 1e300, 999), np.linspace(0.5, 2, 999)]
    take_logs(found := values.copy())
    assert found == pytest.approx(np.log(values), rel=1e-15, abs=1e-15)
