"""Stops a workspace of format 1, each of whose stages first imports from under this name."""

import sys

if "pipelines.stage" in sys.modules:
    print(
        "error: This workspace has the stages of an earlier release. Run `rcc-causal upgrade`, "
        "which keeps your settings, data and registry, and then `dvc repro` again.",
        file=sys.stderr,
    )
    sys.exit(2)
