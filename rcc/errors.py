"""The errors and warnings that users are meant to read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rcc.diagnostics import Diagnostic


class InputError(ValueError):
    """The data, a setting or a stored file cannot be used; the message says why and what to do.

    It is a `ValueError`. Catch it by its type, since its wording may change.

    Examples
    --------
    >>> import rcc
    >>> try:
    ...     rcc.infer([1, 2, 3], [5, 5, 5])
    ... except rcc.InputError as error:
    ...     print(error)
    'y' is constant. Choose a column that varies.
    """


class InputWarning(UserWarning):
    """The input was used, but not all of it, or not as the caller may expect.

    It is a `UserWarning`, so Python's filters can hide it or make it an error. Its subclasses
    tell the kinds apart, and its `diagnostic` is the record from which it was made.

    Examples
    --------
    >>> import warnings, rcc
    >>> with warnings.catch_warnings(action="ignore", category=rcc.InputWarning):
    ...     rcc.load().causation_score([([1, 2, 3], [5, 5, 5])])
    array([0.])
    """

    diagnostic: "Diagnostic | None" = None


class ReadingWarning(InputWarning):
    """Part of a file was skipped, or read in one of several possible ways."""


class ColumnWarning(InputWarning):
    """A column was left out, or taken for another kind than it seems to be."""


class RowWarning(InputWarning):
    """Rows were left out, or values were taken for missing."""


class DependentRowsWarning(InputWarning):
    """Rows resemble one another, as in a series or in groups, and so count for less."""


class EvidenceWarning(InputWarning):
    """The data was used as it is, but the answer rests on less than it seems to."""
