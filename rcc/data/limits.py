"""The largest inputs that are read."""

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
