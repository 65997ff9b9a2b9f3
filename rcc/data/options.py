"""What a user can say about a file that the file does not say itself."""

from collections.abc import Sequence
from dataclasses import dataclass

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

    def __post_init__(self) -> None:
        for field in ("na", "categorical"):
            given = getattr(self, field)
            items = [given] if isinstance(given, str | int | float) else given or ()
            object.__setattr__(self, field, tuple(str(item) for item in items))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes . or , but got {self.decimal!r}.")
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
        # Semicolons come from locales where 1.234 is a thousand and more.
        na = tuple(map(str, self.na))
        return Spelling(na, self.decimal, likely_decimal, separator == ";", self.day_first)
