"""The settings of an audit."""

from pydantic import Field

from rcc.support.settings import Settings


class AuditSettings(Settings):
    """A shortcut is a leak if it beats chance by `margin`, and by more than luck would."""

    margin: float = Field(default=0.1, ge=0, lt=0.5)
    pairs: int = Field(default=4000, ge=100)
    unlabelled: str | None = None
