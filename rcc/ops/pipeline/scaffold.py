"""Writes a workspace's own files from the template: anew, for a preset, or as an upgrade."""

import io
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedSeq

from rcc.errors import InputError
from rcc.models.overlap import RECORDS
from rcc.ops.paths import PARAMS, POLICY
from rcc.ops.pipeline.params import check_learners, load_params, migrate
from rcc.support.environment import own_environment
from rcc.support.files import write_text
from rcc.support.settings import read_yaml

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
/snapshots/*.parquet
"""
# What an upgrade replaces. The rest is the user's.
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
    with (folder / ".dvcignore").open("a") as ignored:
        ignored.write(f"{RECORDS}\n")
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


def apply_preset(root: Path, preset: str) -> None:
    """Write a preset into `params.yaml`, undoing any earlier preset and keeping comments."""
    default, chosen = (YAML().load(preset_path(root, name)) for name in ("default", preset))
    with editing(root / PARAMS) as params:
        for path in _presets(root).values():
            _withdraw(params, read_yaml(path), default)
        _merge(params, default)
        _merge(params, chosen)


def preset_path(root: Path, preset: str) -> Path:
    if preset not in (presets := _presets(root)):
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(presets)}.")
    return presets[preset]


@contextmanager
def editing(path: Path) -> Iterator[MutableMapping[str, Any]]:
    """Yield a YAML file's contents, and write them back with their comments."""
    read_yaml(path)  # It words a syntax error for users.
    yaml = YAML()
    yaml.width = 1000
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    values = yaml.load(path)
    yield values
    text = io.StringIO()
    yaml.dump(values, text)
    write_text(path, text.getvalue())


def _presets(root: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((root / "pipelines" / "presets").glob("*.yaml"))}


def _withdraw(params: MutableMapping[str, Any], preset: Mapping[str, Any], default: Any) -> None:
    """Remove what a preset wrote where the default has nothing to put in its place."""
    for key, value in preset.items():
        if key not in default and params.get(key, ...) == value:
            del params[key]
        elif isinstance(value, dict) and isinstance(params.get(key), dict):
            inner = default.get(key)
            _withdraw(params[key], value, inner if isinstance(inner, dict) else {})


def _merge(params: MutableMapping[str, Any], preset: Mapping[str, Any]) -> None:
    for key, value in preset.items():
        if isinstance(value, dict) and isinstance(params.get(key), dict):
            _merge(params[key], value)
        elif params.get(key) != value:
            if isinstance(value, list):
                # A comment after a one-line list has no place to go in a list of many lines.
                value = CommentedSeq(value)
                value.fa.set_flow_style()
            params[key] = value
