"""Switches a workspace's `params.yaml` between presets."""

import io
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, CommentedSeq

from rcc.errors import InputError
from rcc.ops.pipeline.paths import PARAMS
from rcc.support.files import write_text
from rcc.support.settings import read_yaml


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
