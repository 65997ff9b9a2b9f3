"""What a user can say about a file that the file does not say itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from rcc.data.cells.spelling import Spelling
from rcc.errors import InputError

WHITESPACE = " "
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": WHITESPACE, "whitespace": WHITESPACE}


@dataclass(frozen=True)
class ReadOptions:
    """None means that the reader decides from the file."""

    na: Sequence[str | float] = ()
    categorical: Sequence[str] = ()
    decimal: str | None = None
    day_first: bool | None = None
    header: bool | None = None
    separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    thousands: str | None = None
    date_format: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in ("na", "categorical", "date_format"):
            given = getattr(self, field)
            items = [given] if isinstance(given, str | int | float) else given or ()
            object.__setattr__(self, field, tuple(str(item) for item in items))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes . or , but got {self.decimal!r}.")
        if self.thousands is not None:
            mark = _SEPARATOR_NAMES.get(self.thousands.lower(), self.thousands)
            if mark not in (",", ".", "'", "’", "_", WHITESPACE) or mark == self.decimal:
                raise InputError(
                    "--thousands takes , . ' _ or 'space', and not the decimal mark, "
                    f"but got {self.thousands!r}."
                )
            object.__setattr__(self, "decimal", self.decimal or {",": ".", ".": ","}.get(mark))
        if faulty := [text for text in self.date_format if not _is_date_format(text)]:
            raise InputError(
                f"--date-format takes the codes of strptime, as in %d.%m.%y, but got {faulty[0]!r}."
            )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding takes a name such as utf-8 or cp1251, but got {self.encoding!r}."
            ) from None
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or separator in '"\r\n':
                raise InputError(
                    f"--separator takes one character, 'tab' or 'space', but got {separator!r}."
                )
            object.__setattr__(self, "separator", separator)

    def spelling(self, likely_decimal: str | None = None, separator: str | None = None) -> Spelling:
        return Spelling(
            na=tuple(map(str, self.na)),
            decimal=self.decimal,
            likely_decimal=likely_decimal,
            # Semicolons come from locales where 1.234 is a thousand and more.
            points_may_group=separator == ";",
            day_first=self.day_first,
            thousands=self.thousands,
            date_formats=tuple(self.date_format),
        )


def _is_date_format(text: str) -> bool:
    try:
        datetime.strptime(datetime(2020, 1, 31, tzinfo=UTC).strftime(text), text)
    except (ValueError, re.error):
        return False
    return "%" in text
