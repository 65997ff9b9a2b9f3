"""Checks of the featurizers' settings."""

from rcc.errors import InputError


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is no {name}. Use one of {', '.join(choices)}.")


def check_max_rows(max_rows: int) -> None:
    if max_rows < 30:
        raise InputError(f"max_rows must be at least 30, not {max_rows}.")
