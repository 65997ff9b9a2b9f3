"""Turns a catalog component into JSON and plain arrays, and back. Nothing is ever unpickled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from rcc import catalog


def encode(value: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    """Return the JSON form of `value`, adding its arrays to `arrays` under names from `path`."""
    if isinstance(value, BaseEstimator):
        fitted = {k: v for k, v in vars(value).items() if k.endswith("_") and not k.startswith("_")}
        return {
            "$component": catalog.component_name(value),
            "parameters": encode(value.get_params(deep=False), arrays, f"{path}parameters."),
            "fitted": encode(dict(sorted(fitted.items())), arrays, path),
        }
    if isinstance(value, np.ndarray):
        name = path.removesuffix(".")
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, dict):
        return {
            key: encode(item, arrays, f"{path}{key.rstrip('_')}.") for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [encode(item, arrays, f"{path}{number}.") for number, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$component" in value:
        component = catalog.component(value["$component"])(**decode(value["parameters"], arrays))
        vars(component).update(decode(value["fitted"], arrays))
        if hasattr(component, "check_restored"):
            component.check_restored()
        return component
    return {key: decode(item, arrays) for key, item in value.items()}
