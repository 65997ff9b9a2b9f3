"""Imports the user's own modules, which add to the catalog."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rcc.errors import InputError

# The environment carries the list to workers and to other processes started from this one.
_VARIABLE = "RCC_PLUGINS"


def named_plugins() -> list[str]:
    return [name.strip() for name in os.environ.get(_VARIABLE, "").split(",") if name.strip()]


def use_plugins(modules: Sequence[str], folder: Path) -> None:
    """Import modules that are installed or lie in `folder`."""
    if modules:
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        os.environ[_VARIABLE] = ",".join(dict.fromkeys([*named_plugins(), *modules]))
    load_plugins()


def load_plugins() -> None:
    for name in named_plugins():
        try:
            import_module(name)
        except ModuleNotFoundError as error:
            raise InputError(f"The plugin {name!r} cannot be imported: {error}.") from None
