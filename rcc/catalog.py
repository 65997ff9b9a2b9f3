"""Every featurizer, classifier and learner, by the name that settings and saved models use.

Entries are import paths, so that listing them loads none.
"""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from rcc.errors import InputError

COMPONENTS = {
    "learner": "rcc.learners.learner:Learner",
    "calibration": "rcc.learners.calibration:Calibration",
    "familiarity": "rcc.learners.familiarity:Familiarity",
    "trees": "rcc.learners.trees:Trees",
    "kernel_mean": "rcc.features.embedding:KernelMeanEmbedding",
    "forest": "rcc.learners.forest:Forest",
    "marginals": "rcc.features.marginals_only:MarginalFeatures",
    "hybrid": "rcc.features.hybrid:HybridFeatures",
    "boosting": "rcc.learners.boosting:Boosting",
}


@dataclass(frozen=True)
class Recipe:
    """A learner: two components, and the settings in which they depart from their defaults."""

    featurizer: str
    classifier: str
    settings: dict[str, Any] = field(default_factory=dict)


LEARNERS = {
    "rcc": Recipe("kernel_mean", "forest"),
    "hybrid": Recipe("hybrid", "boosting"),
    "marginals": Recipe("marginals", "boosting"),
}


def recipe(learner: str) -> Recipe:
    if learner not in LEARNERS:
        raise InputError(f"There is no learner {learner!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[learner]


def component(name: str) -> Any:
    if name not in COMPONENTS:
        raise InputError(f"There is no component {name!r}. It may need a newer rcc-causal.")
    module, _, attribute = COMPONENTS[name].partition(":")
    return getattr(import_module(module), attribute)


def component_name(instance: Any) -> str:
    path = f"{type(instance).__module__}:{type(instance).__qualname__}"
    for name, known in COMPONENTS.items():
        if known == path:
            return name
    raise InputError(f"{path} is not in the catalog, so it cannot be saved.")


def make_featurizer(learner: str, **settings: Any) -> Any:
    return _make(recipe(learner).featurizer, recipe(learner).settings | settings)


def make_classifier(learner: str, **settings: Any) -> Any:
    return _make(recipe(learner).classifier, recipe(learner).settings | settings)


def make_learner(name: str, **settings: Any) -> Any:
    """Return an unfitted learner. Each setting goes to whichever of its two parts takes it."""
    parts = make_featurizer(name, **settings), make_classifier(name, **settings)
    known = {key for part in parts for key in part.get_params(deep=False)}
    if unknown := sorted(settings.keys() - known):
        raise InputError(
            f"{name} has no setting {unknown[0]!r}. It has {', '.join(sorted(known))}."
        )
    return component("learner")(*parts, name=name)


def _make(name: str, settings: dict[str, Any]) -> Any:
    part = component(name)()
    known = part.get_params(deep=False)
    return part.set_params(**{key: value for key, value in settings.items() if key in known})
