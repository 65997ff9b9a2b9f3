"""The errors and the warning that users are meant to read."""


class InputError(ValueError):
    """The data, a setting or a stored file cannot be used; the message says why and what to do."""


class InputWarning(UserWarning):
    """The input was used, but not all of it, or not as the caller may expect."""
