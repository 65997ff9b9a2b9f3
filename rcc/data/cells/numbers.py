"""Numbers as people write them: 1,234.5, 1 234,5, (12), 12-, $12, 12 kg."""

from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.spelling import AmbiguousCellError, Spelling, matches, substitute, tidy
from rcc.support.arrays import Flags, Floats

_CURRENCY = (
    r"(?:[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|BRL|CAD|AUD|NZD|MXN|ZAR|SEK|NOK|DKK|PLN|CZK"
    r"|\b(?:Rs|Rp|S?Fr|[Kk]r)(?:\.|\b))"
)
_MAGNITUDE = r"(?i:k|m|b|bn|mn|mio|mrd|thousand|million|billion|lakh|crore)\.?"
WITH_MAGNITUDE = rf"\d ?{_MAGNITUDE}$"
# Eurostat's flags. Only e, p, r and u (estimated, provisional, revised, unreliable) are no units.
_FLAGS, _CLEAR_FLAGS = "bcdefimnprsuz", "epru"
MONEY = rf"{_CURRENCY}|\d[., ]\d{{3}}[.,]\d\d$|^\(\d"
_UNIT = r"[%‰°\pL][\pL%°/^]{0,11}(?:\^?[23]|\.)?"
_AMOUNT = r"[-+]?[\d.,'’ ]*\d\.?"
_WITH_UNIT = rf"^(?P<number>{_AMOUNT}) ?(?P<unit>{_UNIT})$"


def _pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:[ '’_]\d{{3}})+)"
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    digits = rf"(?:(?:\d+|{grouped}|{lakhs})(?:{decimal}\d*)?|{decimal}\d+)"
    return rf"(?i)^[-+]?(?:{digits}(?:e[-+]?\d+)?|inf|infinity)$"


_PATTERNS = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}


def plain_numbers(cells: pa.Array) -> Floats | None:
    """Return the values if every cell is written as a program would write it."""
    try:
        # A failed cast is slow on long columns, so words are turned away early.
        pc.cast(cells[:100], pa.float64())
        return np.array(pc.cast(cells, pa.float64()), dtype=np.float64)
    except pa.ArrowInvalid:
        return None


def evident_decimal(cells: pa.Array) -> str | None:
    """Return the decimal mark that most of the telling cells use, if any tells."""
    point, comma = (matches(cells, pattern) for pattern in _PATTERNS.values())
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return None if lead == 0 else "." if lead > 0 else ","


def has_spaced_unit(cells: pa.Array) -> Flags:
    return matches(cells, rf"^[-+]?[\d.,]*\d {_UNIT}$")


def are_amounts(cells: pa.Array) -> bool:
    """Tell whether every cell is a number, if in mixed or unknown currencies, units or digits."""
    if not matches(cells, r"\p{Nd}").all():
        return False
    bare = substitute(substitute(cells, f" ?{_CURRENCY} ?", ""), f" ?{_MAGNITUDE}$", "")
    bare = substitute(substitute(bare, r"[^\P{Nd}0-9]", "1"), "[·٫]", ".")
    # With whole numbers alone, "Lot 1" and "0 no" are labels.
    if matches(bare, r"\d[.,]\d").any():
        bare = substitute(bare, r"^[^\d\s<>=≤≥]{1,3} |^%| [^\d\s+]{1,4}$|[dD][-+]\d+$", "")
    return bool(matches(_signed(bare), "|".join(_PATTERNS.values())).all())


def without_flags(cells: pa.Array, has_flags: bool) -> pa.Array:
    """Strip the letters by which a statistical office qualifies a value, as in "12.5 e"."""
    letters = _FLAGS if has_flags else _CLEAR_FLAGS
    return substitute(cells, rf"^([-+]?[\d., ]*\d) [{letters}]{{1,3}}$", r"\1")


def whole_numbers(cells: pa.Array, values: Floats) -> list[int | None] | None:
    """Return every digit of the cells that were read as `values`, if all are whole numbers."""
    present = np.isfinite(values)
    digits = substitute(substitute(tidy(cells), r"[.,]00?$", ""), r"[.,'’_ +]", "")
    if not matches(digits, r"^-?\d{1,300}$")[present].all():
        return None
    written = zip(digits.to_pylist(), present, strict=True)
    numbers = [int(text) if is_present else None for text, is_present in written]
    # A fraction has lost its decimal mark, and so differs.
    same = all(n is None or float(n) == value for n, value in zip(numbers, values, strict=True))
    return numbers if same else None


def read_numbers(cells: pa.Array, spelling: Spelling) -> Floats:
    """Return each tidy cell's value, and NaN where it is no number."""
    if matches(cells, r"[^-+\d.,eE]|-$").any():
        cells = _without_unit(_signed(_without_currency(cells)))
    known = spelling.decimal or evident_decimal(cells) or spelling.likely_decimal
    decimal = known or _settle_decimal(cells, spelling)
    valid = matches(cells, _PATTERNS[decimal])
    digits = substitute(cells.filter(valid), "[+ '’_,]" if decimal == "." else "[+ '’_.]", "")
    values = np.full(len(cells), np.nan)
    values[valid] = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
    return values


def _settle_decimal(cells: pa.Array, spelling: Spelling) -> str:
    if spelling.thousands:
        return "," if matches(cells, ",").any() else "."
    # Whoever writes 2.400 with three decimals would not write 786 with none.
    points_may_group = spelling.points_may_group or matches(cells, r"^[-+]?\d{1,3}$").any()
    doubtful = matches(cells, "[.,]" if points_may_group else ",")
    doubtful = doubtful & matches(cells, _PATTERNS["."]) & matches(cells, _PATTERNS[","])
    if doubtful.any():
        raise AmbiguousCellError(
            int(doubtful.argmax()),
            "could hold a decimal mark or a thousands separator, and no other value says which. "
            "Name the mark with --decimal or --thousands.",
        )
    return "."


def _without_currency(cells: pa.Array) -> pa.Array:
    signs = pc.extract_regex(cells, f"(?P<sign>{_CURRENCY})").drop_null().field("sign")
    if len(signs) == 0:
        return cells
    sign = rf"\Q{mode(signs.to_pylist())}\E"
    return substitute(substitute(cells, rf"^([-+(]?){sign} ?", r"\1"), rf" ?{sign}(\)?)$", r"\1")


def _signed(cells: pa.Array) -> pa.Array:
    # On a price tag, 12.- is twelve and no cents.
    cells = substitute(cells, r"(\d[.,])[-—]+$", r"\100")
    cells = substitute(cells, r"^\(([\d.,'’ ]+%?)\)$|^([\d.,'’ ]+)-$", r"-\1\2")
    return substitute(substitute(cells, r"^([-+]) ", r"\1"), "∞", "inf")


def _without_unit(cells: pa.Array) -> pa.Array:
    """Strip the unit that most cells carry. A cell with another unit, or none, is no number."""
    # Arrow compiles a pattern at every call, and one with all letters takes milliseconds.
    if not matches(cells, f"^{_AMOUNT}").any():
        return cells
    parts = pc.extract_regex(cells, _WITH_UNIT)
    number, unit = (pc.struct_field(parts, name) for name in ("number", "unit"))
    carried = pc.and_kleene(unit.is_valid(), pc.invert(pc.match_substring_regex(unit, "^[eE]")))
    units = unit.filter(carried)
    # 1A, 2nd and "3. Good" are labels, as are numbers that each have a word of their own.
    kinds = len(pc.unique(units))
    labels = kinds == len(units) or matches(cells, r"^\d+([A-Z]$|(st|nd|rd|th)$|\. )").all()
    if (labels and kinds > 1) or 2 * len(units) <= len(cells):
        return cells
    return pc.if_else(pc.equal(unit, mode(units.to_pylist())), number, None).fill_null("")
