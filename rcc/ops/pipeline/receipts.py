"""Lets a stage that DVC always runs repeat its last outcome while nothing that it read has changed.

Such a stage spends nearly all its time on imports, so this module needs only the standard library.
"""

import glob
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rcc.data.collections.public import data_folder
from rcc.ops.paths import PARAMS
from rcc.support.files import hash_file, hash_value, read_json, staged_folder, write_json

_RECEIPTS = Path("build/receipts")
_LIBRARY = Path(__file__).parents[2]
# Only `dvc exp run` sets it.
EXPERIMENT_NAME = "DVC_EXP_NAME"
# The settings of the environment that change what a stage does.
_VARIABLES = ("RCC_PLUGINS", "RCC_WORKSPACE", EXPERIMENT_NAME)


@dataclass(frozen=True)
class Outcome:
    """What a stage read, as `observe` gives it, the folders that it writes, and what it prints."""

    read: dict[str, str]
    folders: dict[str, dict[str, str]] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)

    def deliver(self) -> None:
        for folder, texts in self.folders.items():
            with staged_folder(Path(folder)) as staging:
                for name, text in texts.items():
                    (staging / name).write_bytes(text.encode())
        for line in self.lines:
            print(line)


class Receipt:
    """Make it before the stage reads anything, so that an edit during the stage is not missed."""

    def __init__(self, stage: str) -> None:
        self._path = _RECEIPTS / f"{stage}.json"
        self._setting = _setting()

    def last_outcome(self) -> Outcome | None:
        """Return the outcome on record, if running the stage again would give the same."""
        try:
            stored = read_json(self._path)
            if stored["seal"] != self._seal(stored["outcome"]):
                return None
            outcome = Outcome(**stored["outcome"])
            is_same = all(_contents(pattern) == seen for pattern, seen in outcome.read.items())
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return outcome if is_same else None

    def keep(self, outcome: Outcome) -> None:
        write_json(self._path, {"seal": self._seal(asdict(outcome)), "outcome": asdict(outcome)})

    def _seal(self, outcome: object) -> str:
        # The setting holds the library's code, so a receipt needs no version of its format.
        return hash_value([self._setting, outcome])


def observe(paths: Iterable[Path], patterns: Iterable[str] = ()) -> dict[str, str]:
    """Hash files and folders, which need not exist. Call it before reading them."""
    literal = (glob.escape(str(path)) for path in paths)
    return {pattern: _contents(pattern) for pattern in dict.fromkeys([*literal, *patterns])}


def _contents(pattern: str) -> str:
    found = map(Path, glob.glob(pattern, include_hidden=True))  # noqa: PTH207
    # A live capture's journal comes and goes.
    paths = [p for top in found for p in (top, *top.rglob("*")) if not p.name.endswith("-journal")]
    return hash_value({str(path): path.is_file() and hash_file(path) for path in paths})


def _setting() -> str:
    """Hash what every stage depends on: the settings, the code, the packages and the place."""
    sources = {str(path): hash_file(path) for path in _LIBRARY.rglob("*.py")}
    packages = [sorted(map(str, Path(folder).glob("*-info"))) for folder in sys.path]
    variables = [*map(os.environ.get, _VARIABLES), bool(os.environ.get("MLFLOW_TRACKING_URI"))]
    places = [str(Path.cwd()), str(data_folder())]
    return hash_value([observe([PARAMS]), sources, packages, sys.version, variables, places])
