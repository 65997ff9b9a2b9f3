"""How a source writes its values, and the cleaning that every cell gets."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rcc.support.arrays import Flags

MISSING = (
    r"(?i)^(|n/?a|n\.a\.?|[-+]?nan|nat|<na>|\(?null\)?|\\n|\?+"
    r"|#(n/a|na|nv|div/0|value|ref|num|name|null|spill|calc)[!?]?)$"
)
# Eurostat's mark for a gap, with any flags.
COLON_GAP = r"^:( ?@?[a-z]{1,3})?$"
# Among words these are levels like any other ("none", "-" beside "+"); among numbers, gaps.
# Stata and SAS write . and .a to .z, and the World Bank writes two points.
MISSING_AMONG_NUMBERS = (
    rf"{MISSING}|{COLON_GAP}|^(none|nil|missing|n\.?d\.?|[-–—.*…]+ ?|\.[a-z_]|#{{2,}})$"
)


@dataclass(frozen=True)
class Spelling:
    """`decimal` is binding. `likely_decimal` settles only a column that reads both ways.

    `has_flags` says that letters after a number are a statistical office's flags, not units.
    """

    na: tuple[str, ...] = ()
    decimal: str | None = None
    likely_decimal: str | None = None
    points_may_group: bool = False
    day_first: bool | None = None
    thousands: str | None = None
    date_formats: tuple[str, ...] = ()
    has_flags: bool = False


class AmbiguousCellError(Exception):
    """The cell at `position` has two readings, and its column does not say which."""

    def __init__(self, position: int, explanation: str) -> None:
        super().__init__(explanation)
        self.position = position


def matches(cells: pa.Array, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def substitute(cells: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(cells, pattern, replacement)


def tidy(cells: pa.Array) -> pa.Array:
    """Remove what the eye does not see: odd spaces, full-width forms, two ways to write é."""
    if not matches(cells, r"[^ -~]|  ").any():
        return pc.ascii_trim_whitespace(cells)
    # Normalising would read 10² as 102.
    cells = pc.utf8_normalize(substitute(cells, "[²³¹⁰⁴-⁹]+", r"^\0"), "NFKD")
    cells = substitute(cells, r"\x1b\[[0-9;]*m|[\x00\x{200b}\x{200e}\x{200f}\x{feff}]", "")
    cells = substitute(substitute(cells, "[−–‐]", "-"), r"\s+", " ")
    return pc.utf8_trim_whitespace(cells)
