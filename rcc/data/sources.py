"""Bytes and text from a file, a pipe or standard input, and the largest inputs that are read."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, cast

from charset_normalizer import from_bytes

from rcc.errors import InputError

# A table is held in memory several times over: as bytes, as text, as cells and as numbers.
MAX_BYTES = 1_000_000_000
# A pairs file streams, so it may be larger than a table.
MAX_STREAMED_BYTES = 10_000_000_000
# The cells take 800 MB as floats. A spreadsheet has at most 16,384 columns.
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
# A sheet is loaded from corner to corner, at 32 bytes a cell however few are filled.
MAX_SPARSE_CELLS = 20_000_000
Source = str | Path

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# Nearly any bytes pass for Windows-1252. These are a UTF-8 letter, or a word of another alphabet.
_FOREIGN = re.compile(rb"([\xc2-\xde]|[\xe0-\xf4][\x80-\xbf])[\x80-\xbf]|[\xc0-\xff]{3}")
_NOT_TEXT = (
    "It is not text in UTF-8, UTF-16, Windows-1252 or the encoding given, or a byte is damaged. "
    "Name its encoding, as in --encoding cp1251, or save it again as CSV (UTF-8) or xlsx."
)


def check_bytes(size: int, *, streamed: bool = False) -> None:
    limit = MAX_STREAMED_BYTES if streamed else MAX_BYTES
    if size > limit:
        raise InputError(
            f"It holds more than the limit of {limit / 1e6:,g} MB, uncompressed. "
            "Keep only the columns that you need, or a sample of the rows."
        )


def check_shape(rows: int, columns: int = 1) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"It has {count:,} {noun}, and the limit is {limit:,}. "
                "Keep only the columns that you need, or a sample of the rows."
            )


def source_name(path: Source) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def naming(path: Source) -> Iterator[None]:
    """Put the file's name before each error, and word the system's errors for users."""
    prefix = f"{source_name(path)}: "
    try:
        yield
    except InputError as error:
        raise InputError(prefix + str(error).removeprefix(prefix)) from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{prefix}The gzip data is damaged or cut short. Copy it again.") from None
    except UnicodeError:
        raise InputError(prefix + _NOT_TEXT) from None
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}. Check the path.") from None


@contextmanager
def open_bytes(path: Source, *, streamed: bool = True) -> Iterator[IO[bytes]]:
    """Open the uncompressed content. A pipe can be opened again, as a file can."""
    file = Path(path).expanduser()
    is_pipe = str(path) == "-" or file.is_fifo() or file.is_char_device()
    with io.BytesIO(_drain(str(path), sys.stdin)) if is_pipe else file.open("rb") as stream:
        compressed = stream.read(2) == b"\x1f\x8b"
        check_bytes(stream.seek(0, io.SEEK_END), streamed=streamed)
        stream.seek(0)
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=stream)) if compressed else stream


def read_bytes(path: Source) -> bytes:
    with open_bytes(path, streamed=False) as stream:
        return _read_within_limit(stream)


def read_head(path: Source) -> bytes:
    with open_bytes(path) as stream:
        return _next_lines(stream)


def decode(data: bytes, encoding: str | None = None) -> str:
    return data.decode(encoding or _encoding_of(data)).removeprefix("\ufeff")


def stream_lines(path: Source, encoding: str | None = None) -> Iterator[str]:
    """Read a file too large to decode at once. Its first lines beyond ASCII show its encoding."""
    with open_bytes(path) as stream:
        while (lines := _next_lines(stream)) and lines.isascii():
            check_bytes(stream.tell(), streamed=True)
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding or _encoding_of(lines))
        while line := text.readline(MAX_BYTES + 1):
            check_bytes(len(line))
            check_bytes(stream.tell(), streamed=True)
            yield line


def _encoding_of(data: bytes) -> str:
    # A table is no prose, so how messy it looks must rule nothing out.
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"), steps=1, chunk_size=1)
    best = found.best()
    if not best or "\0" in str(best) or (best.encoding == "cp1252" and _FOREIGN.search(data)):
        raise InputError(_NOT_TEXT)
    return best.encoding


def _next_lines(stream: IO[bytes]) -> bytes:
    """Read 64 KB and the rest of the line, whose last character may take up to four bytes."""
    lines = stream.read(1 << 16) + stream.readline(1 << 22)
    return lines + stream.read(-len(lines) % 4) if b"\0" in lines else lines


@lru_cache(maxsize=1)
def _drain(path: str, stdin: Any) -> bytes:
    """Keep a pipe's content, since a command first asks what it holds and then reads it."""
    if path != "-":
        with Path(path).open("rb") as stream:
            return _read_within_limit(stream)
    if stdin is None or stdin.isatty():
        raise InputError("Nothing is piped in. Pipe a table in, or name a file.")
    return _read_within_limit(stdin.buffer)


def _read_within_limit(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        check_bytes(content.tell() + len(block))
        content.write(block)
    return content.getvalue()
