"""Finds the workspace in which a command runs, with its plugins and its MLflow store."""

import os
import re
from contextlib import chdir
from pathlib import Path
from urllib.parse import quote

from rcc.data.collections.public import data_folder
from rcc.errors import InputError
from rcc.ops.paths import DATABASE, PARAMS, POLICY
from rcc.plugins import use_plugins_of
from rcc.support.settings import read_yaml


def find_root() -> Path:
    """Return the enclosing workspace; for a DVC experiment in a temporary copy, the real one."""
    if chosen := os.environ.get("RCC_WORKSPACE"):
        return Path(chosen).resolve()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if _is_workspace(folder):
            return original_of(folder)
    # DVC sets this for the stages of any project, and of those that such a stage starts.
    if (project := os.environ.get("DVC_ROOT")) and _is_workspace(Path(project)):
        return Path(project).resolve()
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return Path.cwd()
    raise InputError(
        "There is no workspace here. Change to one, name it in RCC_WORKSPACE, "
        "or make one with `rcc-causal init DIR`."
    )


def original_of(folder: Path) -> Path:
    """Return the workspace of which `dvc exp run` made this temporary copy, or else `folder`."""
    project = Path(os.environ.get("DVC_ROOT") or folder).resolve()
    copies = project / ".dvc" / "tmp" / "exps"
    if not folder.is_relative_to(copies):
        return folder
    # The workspace may be the DVC project itself, or one folder of it.
    parts = folder.relative_to(copies).parts
    candidates = (project.joinpath(*parts[start:]) for start in range(1, len(parts) + 1))
    return next(filter(_is_workspace, candidates), folder)


def share_benchmarks() -> None:
    """A DVC experiment's temporary copy has no untracked files, so it reads the original's."""
    if (original := original_of(Path.cwd())) != Path.cwd():
        with chdir(original):
            os.environ["RCC_DATA_DIR"] = str(data_folder())


def _is_workspace(folder: Path) -> bool:
    return (folder / "dvc.yaml").is_file() and (folder / POLICY).is_file()


def load_workspace_plugins(root: Path) -> None:
    if (path := root / PARAMS).is_file():
        use_plugins_of(read_yaml(path), root)


def tracking_uri(root: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri(root)


def local_uri(root: Path) -> str:
    return sqlite_uri(root / DATABASE)


def root_if_any() -> Path | None:
    try:
        return find_root()
    except InputError:
        return None


def sqlite_uri(path: Path) -> str:
    return "sqlite:///" + re.sub(r"[%?#]", lambda mark: quote(mark[0]), str(path))
