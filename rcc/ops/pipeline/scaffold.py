"""Brings a workspace's own files up to date. Whatever is replaced is kept in a backup."""

import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from rcc.errors import InputError
from rcc.ops.pipeline.params import check_learners, load_params, migrate
from rcc.ops.pipeline.paths import PARAMS
from rcc.ops.pipeline.presets import apply_preset, editing, preset_path
from rcc.ops.workspace import POLICY
from rcc.support.environment import own_environment

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the workspace's files; an editable install reads them from the checkout.
TEMPLATE = _PACKAGE / "_workspace" if (_PACKAGE / "_workspace").is_dir() else _PACKAGE.parent
_PARTS = ("dvc.yaml", "params.yaml", "pipelines", "registry")
_IGNORED = """\
__pycache__/
/build/
/data/
/models/
/mlflow.db*
/registry/store/
/dvc_plots/
/results/*/pictures/
"""
_REPLACED = ("dvc.yaml", "pipelines", "registry/model.py")
# The files that only a workspace of format 1 has.
_OBSOLETE = (
    "pipelines/evaluate_task.py",
    "pipelines/plan.py",
    "pipelines/simulate_task.py",
    "pipelines/stage.py",
    "registry/__init__.py",
    "registry/register.py",
    "registry/task_model.py",
)


def create_workspace(folder: Path, preset: str | None = None) -> None:
    if preset:
        preset_path(TEMPLATE, preset)
    if taken := [part for part in (*_PARTS, ".dvc") if (folder / part).exists()]:
        raise InputError(f"{folder} already has {taken[0]}. Choose a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for part in _PARTS:
        copy_contents(TEMPLATE / part, folder / part)
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + _IGNORED)
    has_git = shutil.which("git") is not None
    if has_git:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    from_dvc = [sys.executable, "-m", "dvc", "init", "--quiet", *([] if has_git else ["--no-scm"])]
    subprocess.run(from_dvc, cwd=folder, env=own_environment(), check=True)
    with (folder / ".dvc" / "config").open("a") as config:
        config.write("[core]\n" * has_git + "    analytics = false\n    check_update = false\n")
    if preset:
        apply_preset(folder, preset)


def copy_contents(source: Path, target: Path) -> None:
    # Contents only: a read-only install must not make a read-only workspace.
    if source.is_file():
        shutil.copyfile(source, target)
    elif source.name not in ("__pycache__", "store"):
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            copy_contents(child, target / child.name)


def upgrade_workspace(root: Path) -> Path:
    """Replace the stages, and return the backup. Settings, policy, data and registry all stay."""
    if root.resolve() == TEMPLATE.resolve():
        raise InputError("This workspace is the library's own checkout, so it is up to date.")
    if not (root / POLICY).is_file():
        raise InputError(f"{root} is no workspace: it has no {POLICY}.")
    check_learners(load_params(root / PARAMS))
    backup = _back_up(root, (PARAMS, "dvc.lock", *_REPLACED, *_OBSOLETE))
    for name in _REPLACED:
        copy_contents(TEMPLATE / name, root / name)
    for name in _OBSOLETE:
        (root / name).unlink(missing_ok=True)
    with editing(root / PARAMS) as values:
        migrate(values)
    return backup


def _back_up(root: Path, names: tuple[str | Path, ...]) -> Path:
    backup = next(path for n in count(1) if not (path := root / f"backup-{n}").exists())
    for name in names:
        # DVC would take any file of these names for a second pipeline.
        target = backup / (f"{name}.old" if str(name).startswith("dvc.") else name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if (root / name).is_dir():
            shutil.copytree(root / name, target, ignore=shutil.ignore_patterns("__pycache__"))
        elif (root / name).exists():
            shutil.copyfile(root / name, target)
    return backup
