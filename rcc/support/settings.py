"""The base of every typed section in a settings file."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from rcc.errors import InputError

# The order in which kinds of fault are reported.
_RANKS = {"extra_forbidden": 0, "value_error": 1, "missing": 1}
_UNION_MEMBERS = ("bool", "int", "float", "str")


class Settings(BaseModel):
    """The base of a simulator's typed settings. It is a frozen pydantic model.

    A subclass's fields are the keys of its section in `params.yaml`. An unknown key is an error,
    and so is a number that is not finite.

    Examples
    --------
    >>> from rcc import extend
    >>> class TrendSimulator(extend.Settings):
    ...     noise: float = 2
    >>> TrendSimulator(noise=0.5)
    TrendSimulator(noise=0.5)
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, source: str) -> Self:
        """Validate, naming each faulty key in an error that users can read."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key also leaves a required one missing, so it comes first.
            faults = sorted(error.errors(), key=lambda fault: _RANKS.get(fault["type"], 2))
            raise InputError(f"{source}: {_describe(faults[0])}") from None


def read_yaml(path: Path) -> Any:
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe").load(path)
    except (OSError, YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _describe(fault: Any) -> str:
    # pydantic names the tried member of a union among the keys.
    keys = [str(key) for key in fault["loc"] if "[" not in str(key) and key not in _UNION_MEMBERS]
    unknown = fault["type"] == "extra_forbidden"
    problem = "unknown key; check its spelling" if unknown else fault["msg"]
    return f"{'.'.join(keys) or 'the file'}: {problem.removeprefix('Value error, ')}."
