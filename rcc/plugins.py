"""Imports the user's own modules, which add to the catalog, and finds their files."""

import ast
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from rcc.errors import InputError

_in_use: list[str] = []


def plugin_parts(module: str) -> list[Path]:
    """Return an imported plugin's file or package, and those beside it that it imports.

    grimp follows only packages, and a plugin is mostly a single file.
    """
    top = sys.modules[module.partition(".")[0]]
    parts = [Path(top.__path__[0] if hasattr(top, "__path__") else str(top.__file__))]
    folder = parts[0].parent
    # What lies beside an installed plugin is other people's packages.
    if folder.name in ("site-packages", "dist-packages"):
        return parts
    for part in parts:
        names = {name.partition(".")[0] for name in imported_by(part)} - {"rcc"}
        beside = [folder / f"{name}{suffix}" for name in sorted(names) for suffix in (".py", "")]
        parts += [path for path in beside if sources(path) and path not in parts]
    return parts


def sources(part: Path) -> list[Path]:
    return [part] if part.suffix == ".py" and part.is_file() else sorted(part.rglob("*.py"))


def imported_by(part: Path) -> set[str]:
    names = set()
    for file in sources(part):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def named_plugins() -> list[str]:
    """Return those of `RCC_PLUGINS`, and those that this process was told to use."""
    named = [name.strip() for name in os.environ.get("RCC_PLUGINS", "").split(",")]
    return list(dict.fromkeys(filter(None, [*named, *_in_use])))


def use_plugins(modules: Sequence[str], folder: Path) -> None:
    """Import modules that are installed or lie in `folder`."""
    if modules and str(folder) not in sys.path:
        sys.path.append(str(folder))
    for module in modules:
        _import(module)
        if module not in _in_use:
            _in_use.append(module)
    load_plugins()


def use_plugins_of(params: Any, folder: Path) -> None:
    """Import the plugins that the unchecked contents of a `params.yaml` name."""
    modules = params.get("plugins") if isinstance(params, dict) else None
    if isinstance(modules, list):
        use_plugins([str(module) for module in modules], folder)


def load_plugins() -> None:
    for name in named_plugins():
        _import(name)


def _import(name: str) -> None:
    try:
        import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"The plugin {name!r} cannot be imported: {error}.") from None
