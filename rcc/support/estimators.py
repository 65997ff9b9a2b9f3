"""scikit-learn's estimator protocol, and the valid ranges of an estimator's settings.

Importing scikit-learn takes longer than all the rest of `rcc-causal predict`, and a stored model
needs none of it to answer. So these classes follow its guide "Developing scikit-learn estimators"
in place of inheriting from it, and import it only in methods that answering never calls.
A range is part of a setting's type hint, from `annotated_types`, so loading needs no pydantic.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Interval

from rcc.errors import InputError

# LightGBM and scikit-learn keep their whole numbers in 32 bits.
LARGEST_COUNT = 2**31 - 1
# Of features or trees: more would not fit in memory.
LARGEST_SIZE = 1_000_000

Count = Annotated[int, Interval(ge=1, le=LARGEST_COUNT)]
CountOrZero = Annotated[int, Interval(ge=0, le=LARGEST_COUNT)]
Size = Annotated[int, Interval(ge=1, le=LARGEST_SIZE)]
# Features of fewer rows than 30 are mostly noise.
RowLimit = Annotated[int, Interval(ge=30, le=sys.maxsize)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(gt=0, le=1)]
ShareBelowOne = Annotated[float, Interval(ge=0, lt=1)]
# A square layer of this width holds 400 MB of weights.
LayerWidth = Annotated[int, Interval(ge=1, le=10_000)]
Seed = Annotated[int, Ge(0)]
SeedOrGenerator = Seed | np.random.Generator | np.random.RandomState | None

_RANGE_FAULTS = ("_than", "_than_equal", "multiple_of", "finite_number")


def check_setting(component: type, name: str, value: Any) -> None:
    """Raise an `InputError`, which begins with `name`, unless `value` fits that argument's hint."""
    from pydantic import ValidationError

    try:
        _validator(component, name).validate_python((_plain(value),), strict=True)
    except ValidationError as error:
        faults = error.errors()
        # A value of the right type needs to hear only of the range.
        faults = [fault for fault in faults if fault["type"].endswith(_RANGE_FAULTS)] or faults
        wanted = dict.fromkeys(
            fault["msg"].removeprefix("Input should be ")
            for fault in faults
            if fault["type"] != "is_instance_of" or len(faults) == 1
        )
        raise InputError(f"{name}: It should be {' or '.join(wanted)}, not {value!r}.") from None


def check_settings(estimator: Any) -> None:
    """Check each setting whose hint gives a range. A plain hint, as in a plugin, is only advice."""
    component: type = type(estimator)
    hints = _hints(component)
    for name, value in estimator.get_params(deep=False).items():
        if _has_range(hints.get(name)):
            check_setting(component, name, value)


@cache
def _hints(component: Any) -> dict[str, Any]:
    try:
        return get_type_hints(component.__init__, include_extras=True)
    except NameError:
        # A plugin's hints may name what it imports only for type checkers.
        return {}


@cache
def _validator(component: type, name: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    # Inside a tuple, even a hint with a configuration of its own takes this one.
    hint: Any = tuple[_hints(component).get(name, Any)]  # type: ignore[misc]
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))


def _has_range(hint: Any) -> bool:
    return get_origin(hint) in (Annotated, Literal) or any(map(_has_range, get_args(hint)))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value


class Estimator:
    """Its parameters are the arguments of its constructor, which only stores them."""

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        return dict(sorted((p.name, p.default) for p in named))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; if `deep`, also those of components, as `component__name`."""
        params: dict[str, Any] = {}
        for name in self._defaults():
            value = getattr(self, name)
            if deep and is_estimator(value):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
            params[name] = value
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters by the names that `get_params` gives, and return the estimator."""
        known = list(self._defaults())
        # A component is replaced before its own parameters are set.
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(f"Invalid parameter {name!r} for {self}. It has {known}.")
            if inner:
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which arguments, such as `sample_weight`, to pass on."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if (chosen := vars(self).get("_metadata_request")) is not None:
            return get_routing_for_object(chosen)
        request = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score"):
            if hasattr(self, method):
                for name in inspect.signature(getattr(self, method)).parameters.keys() - {"X", "y"}:
                    getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Choose the metadata that scikit-learn routes to `fit`."""
        return self._request("fit", aliases)

    def _request(self, method: str, aliases: dict[str, Any]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        # `clone` carries over the attribute of this name.
        self._metadata_request = request
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        shown = {name: repr(getattr(self, name, None)) for name in self._defaults()}
        changed = (f"{k}={shown[k]}" for k, v in self._defaults().items() if shown[k] != repr(v))
        return f"{type(self).__name__}({', '.join(changed)})"

    def _repr_html_(self) -> str:
        from sklearn.utils import estimator_html_repr

        return str(estimator_html_repr(self))


class ClassifierEstimator(Estimator):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict`."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))  # type: ignore[attr-defined]

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """Choose the metadata that scikit-learn routes to `score`."""
        return self._request("score", aliases)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags


class Transformer(Estimator):
    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "transform" in vars(cls):
            cls.transform = _in_chosen_container(vars(cls)["transform"])  # type: ignore[attr-defined]

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit to `X`, and return its features."""
        given = (X,) if y is None else (X, y)
        return self.fit(*given, **fit_params).transform(X)  # type: ignore[attr-defined]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return a frame of "pandas" or "polars", or the "default" array."""
        if transform is not None:
            # `clone` carries over the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags


def _in_chosen_container(transform: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(transform)
    def wrapped(self: Any, *arguments: Any, **named: Any) -> Any:
        features = transform(self, *arguments, **named)
        library = getattr(self, "_sklearn_output_config", {}).get("transform")
        if library not in ("pandas", "polars"):
            return features
        columns = zip(map(str, self.get_feature_names_out()), np.asarray(features).T, strict=True)
        return import_module(library).DataFrame(dict(columns))

    return wrapped


def is_estimator(value: Any) -> bool:
    """A plugin's component may inherit from scikit-learn's base, and not from ours."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def clone(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator)


def check_fitted(estimator: Any, attribute: str) -> None:
    """Raise scikit-learn's error unless the estimator has an attribute that `fit` sets."""
    if not hasattr(estimator, attribute):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(estimator, attribute)
