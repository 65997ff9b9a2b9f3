"""Puts prebuilt kernels into a wheel, or into the checkout of an editable install."""

import subprocess
import sys
from importlib.util import find_spec
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildKernels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # The build requires Numba only where prebuilt kernels are used.
        if find_spec("numba") is None:
            return
        command = [sys.executable, "-m", "tools.build_kernels"]
        if subprocess.run(command, cwd=self.root).returncode:
            self.app.display_warning("No kernels were built, so they will compile at first use.")
        else:
            build_data["artifacts"].append("rcc/_built")
