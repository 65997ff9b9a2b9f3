"""Turns a catalog component into JSON and plain arrays, and back. Nothing is ever unpickled."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rcc import catalog
from rcc.support.estimators import Estimator, is_estimator


def components(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every fitted component within `value`, with a path such as `classifier.heads.0`."""
    if is_estimator(value):
        yield path.removesuffix("."), value
        value = _fitted(value)
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from components(item, f"{path}{str(key).rstrip('_')}.")


def _fitted(component: Estimator) -> dict[str, Any]:
    attributes = sorted(vars(component).items())
    return {k: v for k, v in attributes if k.endswith("_") and not k.startswith("_")}


def encode(value: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    """Return the JSON form of `value`, adding its arrays to `arrays` under names from `path`."""
    if is_estimator(value):
        return {
            "$component": catalog.component_name(value),
            "parameters": encode(value.get_params(deep=False), arrays, f"{path}parameters."),
            "fitted": encode(_fitted(value), arrays, path),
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
