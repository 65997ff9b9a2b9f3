"""The check of a model of format 1, which carries no record of its own.

The one release that wrote this format also wrote `format_1_records`: for each built-in featurizer
and classifier, a tiny fitted one with its `self_check.record`. They are never made again. If the
installed code still gives the tiny one's results, it is taken to give the stored model's too.
"""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rcc import catalog
from rcc.models.store import self_check
from rcc.models.store.state import components, decode

RECORDS = Path(__file__).parent / "format_1_records"


def differences(model: Any) -> Iterator[str]:
    """Say in what the installed code departs from the release, for the parts that `model` has."""
    parts = [part for _, part in components(model)]
    # A plugin's class also runs the code of the built-in ones that it extends.
    classes = {f"{c.__module__}:{c.__qualname__}" for part in parts for c in type(part).__mro__}
    for name, path in catalog.COMPONENTS.items():
        if path in classes and (RECORDS / f"{name}.json.gz").is_file():
            yield from self_check.differences(*read_record(name))
    for part in parts:
        if hasattr(part, "measures_") and hasattr(part, "measure_names"):
            yield from self_check.name_differences(part, part.measures_, list(part.measure_names()))
    yield from _width_differences(model)


def read_record(name: str) -> tuple[Any, dict[str, Any]]:
    """Return the tiny component, and what it computed."""
    stored = json.loads(gzip.decompress((RECORDS / f"{name}.json.gz").read_bytes()))
    arrays = {
        key: np.array(array["values"], array["dtype"]).reshape(array["shape"])
        for key, array in stored["arrays"].items()
    }
    return decode(stored["model"], arrays), decode(stored["self_check"], arrays)


def _width_differences(model: Any) -> Iterator[str]:
    if getattr(model, "familiarity_", None) is not None:
        stored = model.familiarity_.range_.shape[1]
        if (found := len(model.featurizer_.get_feature_names_out())) != stored:
            owner = type(model.featurizer_).__name__
            yield f"{owner} has {found:,} features where it had {stored:,}"
