"""What other platforms demand of the package, as far as it can be shown on this one."""

import runpy
import socket
import sys
import tomllib
from pathlib import Path
from unittest import mock

import psutil
import pytest
from packaging.requirements import Requirement

from rcc.ops.serving.service import bound_socket
from rcc.ops.tracking import Tracker
from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def allows(requirements, name, version, **platform):
    named = (found for found in map(Requirement, requirements) if found.name == name)
    applying = (found for found in named if not found.marker or found.marker.evaluate(platform))
    return all(version in found.specifier for found in applying)


def test_no_matplotlib_is_allowed_that_lacks_the_root_of_a_figure():
    assert not allows(PROJECT["project"]["dependencies"], "matplotlib", "3.9.4")


def test_an_intel_mac_can_build_and_run_with_the_last_numba_made_for_it():
    build, run = PROJECT["build-system"]["requires"], PROJECT["project"]["dependencies"]
    assert allows(build + run, "numba", "0.62.1", sys_platform="darwin", platform_machine="x86_64")
    assert not allows(build, "numba", "0.62.1", sys_platform="linux", platform_machine="x86_64")


def test_a_build_without_numba_tries_no_kernel_and_gives_no_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    hook, build = mock.Mock(), {"artifacts": []}
    runpy.run_path(ROOT / "tools/hatch_hook.py")["BuildKernels"].initialize(hook, "standard", build)
    assert build == {"artifacts": []} and not hook.mock_calls


def test_a_new_database_is_closed_before_it_is_renamed(tmp_path, monkeypatch):
    rename = Path.rename

    def as_on_windows(source, target):
        if any(file.path.startswith(str(source)) for file in psutil.Process().open_files()):
            raise PermissionError(f"{source} is in use.")
        return rename(source, target)

    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(Path, "rename", as_on_windows)
    assert Tracker(tmp_path).experiment_id() == "1"


def test_a_server_on_windows_shares_its_port_with_no_other(monkeypatch):
    with bound_socket("127.0.0.1", 0) as listener:
        assert listener.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
    monkeypatch.setattr(sys, "platform", "win32")
    with (
        bound_socket("127.0.0.1", 0) as first,
        pytest.raises(OSError, match="in use"),
        bound_socket(*first.getsockname()),
    ):
        pass
