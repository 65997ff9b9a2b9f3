"""What is needed to make a report again: the command and the data's hash."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rcc.data.sources import read_bytes
from rcc.data.tables.table import Table
from rcc.preparation.knowledge import Knowledge
from rcc.support.files import hash_file


class Origin(NamedTuple):
    """`sha256` is that of the file, or of a frame's names and cells."""

    command: str
    sha256: str


def of_command(command: str, path: str | Path) -> Origin:
    file = Path(path).expanduser()
    if str(path) != "-" and file.is_file():
        return Origin(command, hash_file(file))
    return Origin(command, hashlib.sha256(read_bytes(path)).hexdigest())


def of_call(frame: Any, table: Table, target: str, given: Mapping[str, Any]) -> Origin:
    is_file = isinstance(frame, str | Path)
    arguments = [repr(str(frame)) if is_file else "frame", repr(target)]
    arguments += [
        f"{name}={_written(value)}"
        for name, value in given.items()
        if value is not None and value != ()
    ]
    command = f"rcc.report({', '.join(arguments)})"
    if is_file:
        return of_command(command, frame)
    digest = hashlib.sha256()
    for name in table.names:
        digest.update(
            "\0".join([name, *table.texts(name).to_pylist(), ""]).encode(errors="replace")
        )
    return Origin(command, digest.hexdigest())


def _written(value: Any) -> str:
    if not isinstance(value, Knowledge):
        return repr(str(value) if isinstance(value, Path) else value)
    said = ", ".join(f"{name}={part!r}" for name, part in vars(value).items() if part)
    return f"rcc.Knowledge({said})"
