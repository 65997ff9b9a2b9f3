"""What a page says of where it came from: enough to make it again, and no private cell or path."""

import hashlib
import shlex
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from rcc.data.sources import read_bytes
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, quoted
from rcc.errors import InputError, ReadingWarning
from rcc.preparation.knowledge import Knowledge
from rcc.support import page
from rcc.support.files import check_writable, hash_file

_QUOTING = (Code.UNREADABLE_COLUMN, Code.RARE_CATEGORIES, Code.INFLUENTIAL_ROW, Code.NOTICE)


class Origin(NamedTuple):
    """`sha256` is that of the file, or of a frame's names and cells."""

    command: str
    sha256: str


def of_command(
    arguments: Sequence[str], path: str, others: Iterable[Any], texts: Mapping[str, str]
) -> Origin:
    """Files keep only their last names, unless `texts` holds what to show in their place."""
    shown = {
        Path(one): Path(one).name for one in (path, *others) if one and "models:/" not in str(one)
    }
    shown |= {Path(file): text for file, text in texts.items()}

    def written(argument: str) -> str:
        flag, sign, value = (
            argument.partition("=") if argument.startswith("--") else ("", "", argument)
        )
        return flag + sign + (shown.get(Path(value), value) if value else "")

    return Origin(shlex.join(["rcc-causal", *map(written, arguments)]), _hash(path))


def of_call(frame: Any, table: Table, target: str, given: Mapping[str, Any]) -> Origin:
    is_file = isinstance(frame, str | Path)
    arguments = [repr(Path(frame).name) if is_file else "frame", repr(target)]
    if isinstance(given["knowledge"], str | Path):
        given = {**given, "knowledge": Knowledge.read(given["knowledge"])}
    arguments += [
        f"{name}={_written(value)}"
        for name, value in given.items()
        if value is not None and value != ()
    ]
    command = f"rcc.report({', '.join(arguments)})"
    if is_file:
        return Origin(command, _hash(frame))
    digest = hashlib.sha256()
    for name in table.names:
        digest.update(
            "\0".join([name, *table.texts(name).to_pylist(), ""]).encode(errors="replace")
        )
    return Origin(command, digest.hexdigest())


def _hash(path: str | Path) -> str:
    file = Path(path).expanduser()
    if str(path) != "-" and file.is_file():
        return hash_file(file)
    return hashlib.sha256(read_bytes(path)).hexdigest()


def _written(value: Any) -> str:
    if not isinstance(value, Knowledge):
        return repr(value)
    said = ", ".join(f"{name}={part!r}" for name, part in vars(value).items() if part)
    return f"rcc.Knowledge({said})"


def footer(origin: Origin | None, model: str | None = None) -> list[page.Block]:
    made = f"Made by rcc-causal {version('rcc-causal')}{f' with the model {model}' * bool(model)}."
    if origin is None:
        return [page.Paragraph(made)]
    return [
        page.Paragraph("To make this page again, beside the table:"),
        page.Code(origin.command),
        page.Paragraph(f"The data's SHA-256 hash is {origin.sha256}. {made}"),
    ]


def discreet(found: Diagnostic) -> str:
    """Return a diagnostic's message, or only its kind if that would quote a cell."""
    if found.kind not in _QUOTING and found.kind.value.category is not ReadingWarning:
        return found.message
    return f"{found.label}{f' in {quoted(found.columns)}' * bool(found.columns)}."


def warnings_section(found: Iterable[Diagnostic]) -> page.Section:
    texts = list(dict.fromkeys(discreet(one) for one in found if one.is_warning))
    return page.Section(f"Warnings ({len(texts)})", [page.Bullets(texts)], wide=True, folded=True)


def check_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: end the page's name in .html.")
    check_writable(path)
