"""Add a mechanism, featurizer, learner or task of your own; name its module under `plugins`."""

from collections.abc import Callable
from typing import Any, TypeVar

from rcc import catalog
from rcc.data.corpus import Embedded
from rcc.data.shards.store import ShardFormat
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.classifiers.base import Classifier
from rcc.models.features.base import Featurizer, PerPairFeaturizer
from rcc.simulate.mechanisms import MECHANISMS, Mechanism
from rcc.support.settings import Settings
from rcc.training.evaluation import Hits
from rcc.training.tasks.base import Cost, Task

__all__ = [
    "Classifier",
    "Cost",
    "Embedded",
    "Featurizer",
    "Hits",
    "Model",
    "PerPairFeaturizer",
    "Settings",
    "ShardFormat",
    "Task",
    "component",
    "learner",
    "mechanism",
    "task",
]

Part = TypeVar("Part", bound=type)
Definition = TypeVar("Definition", bound=type[Task])


def mechanism(function: Mechanism) -> Mechanism:
    """Decorate a function to add a family of simulated pairs, which takes the function's name.

    Parameters
    ----------
    function : callable
        It takes a NumPy `Generator` and a standardised cause of shape (rows,), and returns the
        effect, of the same shape. It must draw only from that generator.

    Returns
    -------
    callable
        The same function. Give its name a weight under `added_families` in `params.yaml`.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc import extend
    >>> @extend.mechanism
    ... def clipped(rng, cause):
    ...     return np.clip(cause, -1, 1) + rng.normal(0, 0.2, len(cause))
    """
    _add(MECHANISMS, function.__name__, function)
    return function


def component(name: str) -> Callable[[Part], Part]:
    """Decorate a featurizer, a classifier or a model, so that learners and tasks can name it.

    Parameters
    ----------
    name : str
        A name that is not taken. Saved models refer to the class by it, so keep it stable.

    Returns
    -------
    callable
        A decorator that registers a class at the top level of a module, and returns it unchanged.

    Examples
    --------
    >>> import rcc
    >>> from rcc import extend
    >>> @extend.component("ranges")
    ... class Ranges(extend.PerPairFeaturizer):
    ...     def measure_names(self):
    ...         return ["range"]
    ...     def describe(self, pair):
    ...         return [[(v.max() - v.min()) / v.std()] for v in pair]
    >>> extend.learner("by_ranges", featurizer="ranges", classifier="boosting")
    >>> rcc.make_learner("by_ranges").featurizer
    Ranges()
    """

    def add(part: Part) -> Part:
        _add(catalog.COMPONENTS, name, f"{part.__module__}:{part.__qualname__}")
        return part

    return add


def learner(
    name: str, featurizer: str, classifier: str, *, task: str = "pairs", **settings: Any
) -> None:
    """Name a combination of two components, for `make_learner` and for `params.yaml`.

    Parameters
    ----------
    name : str
        A name that is not taken.
    featurizer, classifier : str
        The names of two components, built in or added with `component`.
    task : str, default="pairs"
        The task for which it trains.
    **settings : Any
        Its defaults. Each goes to whichever of the two components takes it.

    Examples
    --------
    >>> import rcc
    >>> from rcc import extend
    >>> extend.learner("few_trees", featurizer="hybrid", classifier="boosting", n_estimators=20)
    >>> rcc.make_learner("few_trees").classifier.n_estimators
    20
    """
    _add(catalog.LEARNERS, name, catalog.Recipe(featurizer, classifier, settings, task))


def task(name: str, model: str, description: str = "") -> Callable[[Definition], Definition]:
    """Decorate a `Task`, so that a workspace can train, register and serve its models.

    Parameters
    ----------
    name : str
        The task's section in `params.yaml`. Its models are registered as `rcc-NAME`.
    model : str
        The component name of its `Model`, whose attribute `task` is `name`.
    description : str, optional
        The question that it answers, for the registry.

    Returns
    -------
    callable
        A decorator that registers a class, and returns it unchanged.

    Examples
    --------
    `examples/my_task.py` is a whole task. One that is not whole is told what it lacks:

    >>> from rcc import extend
    >>> @extend.task("trend", model="trend_model", description="Do the readings rise?")
    ... class TrendTask(extend.Task):  # doctest: +ELLIPSIS
    ...     metric = "accuracy"
    Traceback (most recent call last):
    rcc.errors.InputError: The task 'trend' is incomplete: it lacks answer, embed, evaluate, ...
    """

    def add(definition: Definition) -> Definition:
        if missing := sorted(definition.__abstractmethods__):
            raise InputError(f"The task {name!r} is incomplete: it lacks {', '.join(missing)}.")
        entry = catalog.TaskEntry(
            f"{definition.__module__}:{definition.__qualname__}",
            model,
            f"rcc-{name}",
            description,
            corpus=f"data/tasks/{name}",
            defaults=catalog.task_defaults(train=1000, others=200, unseen=0, tune_pairs=1000),
        )
        _add(catalog.TASKS, name, entry)
        return definition

    return add


def _add(entries: dict[str, Any], name: str, entry: Any) -> None:
    if entries.setdefault(name, entry) != entry:
        raise InputError(f"The name {name!r} is taken. Choose another.")
