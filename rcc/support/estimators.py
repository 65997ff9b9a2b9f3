"""scikit-learn's estimator protocol, for every component of a model.

Importing scikit-learn takes longer than all the rest of `rcc-causal predict`, and a stored model
needs none of it to answer. So these classes follow its guide "Developing scikit-learn estimators"
in place of inheriting from it, and import it only in methods that answering never calls.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any, Self

import numpy as np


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
