"""What a command puts out: text for people and programs, and files that replace no input."""

import argparse
import codecs
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rcc.errors import InputError
from rcc.support.text import aligned, plain_text

_IN_ASCII = {
    "→": "->",
    "←": "<-",
    "↔": "<->",
    "⇄": "<=>",
    "−": "-",
    "–": "-",
    "—": "--",
    "…": "...",
    "≤": "<=",
    "≥": ">=",
}
# The options, of any command, that name a path.
OUTPUTS = ("out", "plot", "export")
INPUTS = (
    "path",
    "paths",
    "corpus",
    "edges",
    "knowledge",
    "method",
    "model",
    "reference",
    "set",
    "skeleton",
    "truth",
    "unlabelled",
)
_BUNDLED_MODELS = Path(__file__).parents[1] / "models" / "bundled"


def tolerate_narrow_encodings() -> None:
    """Print what the stream's encoding lacks in ASCII: an arrow as ->, a letter as its escape."""
    codecs.register_error("rcc-ascii", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="rcc-ascii")


def _in_ascii(error: Any) -> tuple[str, int]:
    character = error.object[error.start]
    return _IN_ASCII.get(character, ascii(character)[1:-1]), error.start + 1


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    print(aligned([header, *(map(_cell, row) for row in rows)]))


def printable(text: str) -> str:
    """Keep users' text from acting as terminal control codes."""
    return "\n".join(map(plain_text, text.split("\n")))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else str(value)


def refuse_overwriting(options: argparse.Namespace) -> None:
    """Files are compared by identity, so links and other spellings of a path count."""
    inputs = [*(path for _, path in _paths(options, INPUTS)), _BUNDLED_MODELS]
    for flag, output in _paths(options, OUTPUTS):
        for source in inputs:
            if _would_replace(Path(os.path.realpath(output)), source):
                raise InputError(
                    f"Writing {output} would overwrite the input {source}. "
                    f"Choose another name for --{flag}."
                )


def _paths(options: argparse.Namespace, names: tuple[str, ...]) -> Iterator[tuple[str, Path]]:
    for name in names:
        given = getattr(options, name, None) or []
        for path in given if isinstance(given, list) else [given]:
            # A method or a set may be given as NAME=PATH.
            for spelling in {path, str(path).partition("=")[2] or path}:
                yield name, Path(os.path.expanduser(spelling))  # noqa: PTH111 (it never raises)


def _would_replace(output: Path, source: Path) -> bool:
    if not output.exists():
        return False
    if str(source) == "-":
        return _same(output, 0)
    if output.is_dir():
        real = Path(os.path.realpath(source))
        return real.exists() and any(_same(output, folder) for folder in (real, *real.parents))
    files = source.rglob("*") if source.is_dir() else [source]
    return any(_same(output, file) for file in files)


def _same(output: Path, file: Path | int) -> bool:
    with suppress(OSError):
        return os.path.samestat(output.stat(), os.stat(file))  # noqa: PTH116 (it may be a descriptor)
    return False
