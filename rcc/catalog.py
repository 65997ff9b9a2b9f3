"""Every task, featurizer, classifier and learner, by the name that settings and saved models use.

Entries are import paths, so that listing them loads none.
"""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from rcc.errors import InputError
from rcc.plugins import load_plugins

COMPONENTS = {
    "learner": "rcc.models.learner:Learner",
    "calibration": "rcc.models.classifiers.base:Calibration",
    "familiarity": "rcc.models.base:Familiarity",
    "trees": "rcc.models.classifiers.trees:Trees",
    "kernel_mean": "rcc.models.features.kernel_mean.embedding:KernelMeanEmbedding",
    "centred_embedding": "rcc.models.features.kernel_mean.centred:CentredEmbedding",
    "forest": "rcc.models.classifiers.forest:Forest",
    "marginals": "rcc.models.features.hybrid:MarginalFeatures",
    "hybrid": "rcc.models.features.hybrid:HybridFeatures",
    "precision_free": "rcc.models.features.hybrid:PrecisionFreeFeatures",
    "boosting": "rcc.models.classifiers.boosting:Boosting",
    "classic": "rcc.models.features.classic:ClassicScores",
    "jarfo": "rcc.models.features.jarfo:JarfoFeatures",
    "patterns": "rcc.models.features.protoml:PatternFeatures",
    "kcdc": "rcc.models.features.kcdc:KcdcFeatures",
    "kcdc_score": "rcc.models.features.kcdc:KcdcScore",
    "points": "rcc.models.features.scatter:PointSample",
    "images": "rcc.models.features.scatter:ScatterImages",
    "members": "rcc.models.classifiers.stack:MemberFeatures",
    "signed_score": "rcc.models.classifiers.signed_score:SignedScore",
    "two_forests": "rcc.models.classifiers.forest:TwoForests",
    "svm": "rcc.models.classifiers.svm:SupportVectors",
    "mirrored_network": "rcc.models.classifiers.mirrored_network:MirroredNetwork",
    "point_network": "rcc.models.classifiers.neural:PointNetwork",
    "image_network": "rcc.models.classifiers.neural:ImageNetwork",
    "real_blend": "rcc.models.classifiers.real_blend:RealBlend",
    "two_worlds": "rcc.models.classifiers.two_worlds:TwoWorlds",
    "stack": "rcc.models.classifiers.stack:Stack",
    "graph_model": "rcc.models.graph.model:GraphModel",
    "edges": "rcc.models.graph.edges:EdgeFeatures",
    "searched_edges": "rcc.models.graph.searched:SearchedFeatures",
    "real_stage": "rcc.models.graph.model:RealStage",
    "triples": "rcc.models.graph.triples:TripleFeatures",
    "arrow_model": "rcc.models.arrow:ArrowModel",
    "lags": "rcc.models.features.arrow:LagFeatures",
    "consecutive": "rcc.models.features.arrow:ConsecutiveEmbedding",
    "form_model": "rcc.models.noise_form:FormModel",
    "form_features": "rcc.models.features.noise_form:FormFeatures",
    "noise_form_model": "rcc.models.noise_form:FormTrees",
    "lag_model": "rcc.models.lag:LagModel",
    "drives": "rcc.models.features.lag:DriveFeatures",
}


@dataclass(frozen=True)
class TaskEntry:
    """`corpus` is a folder of the workspace; `defaults` fill its section of the settings."""

    definition: str
    model: str
    registered_as: str
    description: str
    corpus: str
    bundled: str | None = None
    defaults: dict[str, Any] = field(default_factory=dict)


def task_defaults(train: int, others: int, unseen: int, tune_pairs: int) -> dict[str, Any]:
    sizes = dict.fromkeys(("validation", "calibration", "test"), others)
    return {
        "items": {"train": train, **sizes, "unseen": unseen},
        "tune": {"trials": 3, "pairs": tune_pairs},
    }


DEFAULT_TASK = "pairs"
TASKS = {
    "pairs": TaskEntry(
        "rcc.training.tasks.pairs.task:PairsTask",
        "learner",
        "rcc",
        "Does X cause Y? One verdict a pair.",
        corpus="data/corpus",
        bundled="hybrid",
    ),
    "graph": TaskEntry(
        "rcc.training.tasks.graph.task:GraphTask",
        "graph_model",
        "rcc-graph",
        "The causal graph of a table.",
        corpus="data/tasks/graph",
        bundled="graph",
        defaults=task_defaults(train=300, others=50, unseen=50, tune_pairs=4000),
    ),
    "arrow": TaskEntry(
        "rcc.training.tasks.arrow:ArrowTask",
        "arrow_model",
        "rcc-arrow",
        "Does a series run forward in time?",
        corpus="data/tasks/arrow",
        bundled="arrow",
        defaults=task_defaults(train=4000, others=500, unseen=500, tune_pairs=2000),
    ),
    "noise_form": TaskEntry(
        "rcc.training.tasks.noise_form:FormTask",
        "form_model",
        "rcc-noise-form",
        "How does noise enter an effect?",
        corpus="data/tasks/noise_form",
        bundled="noise_form",
        defaults=task_defaults(train=10_000, others=1000, unseen=0, tune_pairs=2000),
    ),
    "lag": TaskEntry(
        "rcc.training.tasks.lag:LagTask",
        "lag_model",
        "rcc-lag",
        "Which of two series drives the other?",
        corpus="data/tasks/lag",
        bundled="lag",
        defaults=task_defaults(train=4000, others=500, unseen=500, tune_pairs=2000),
    ),
}


@dataclass(frozen=True)
class Recipe:
    """A learner: two components, and the settings in which they depart from their defaults.

    `embed` and `train` are what the pipeline uses where `params.yaml` has no entry for it. One that
    `learns_real` goes on to learn from the workspace's real pairs, if it has any.
    """

    featurizer: str
    classifier: str
    settings: dict[str, Any] = field(default_factory=dict)
    task: str = DEFAULT_TASK
    embed: dict[str, Any] = field(default_factory=dict)
    train: dict[str, Any] = field(default_factory=dict)
    learns_real: bool = False


def _between(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


# Settings that several recipes share. A list or a range is a space that `tune` searches.
_MANY_FEATURES = {"n_estimators": 400, "num_leaves": _between(16, 64)}
_GRAPH_TREES = {"n_estimators": [300, 150], "learning_rate": 0.06, "num_leaves": 15}
_RCC_VARIANT = {"n_features": 300}
LEARNERS = {
    "rcc": Recipe(
        "kernel_mean",
        "forest",
        embed={"n_features": [300, 100], "bandwidth": [1, 0.5, 2]},
        train={
            "n_estimators": [100, 200],
            "min_samples_leaf": _between(1, 16),
            "max_features": _between(8, 48),
        },
    ),
    "hybrid": Recipe(
        "precision_free",
        "boosting",
        embed={"n_features": 16},
        train={
            "n_estimators": 400,
            "learning_rate": _between(0.02, 0.1),
            "num_leaves": _between(8, 64),
            "min_child_samples": _between(10, 160),
            "colsample_bytree": _between(0.05, 0.3),
        },
        learns_real=True,
    ),
    "marginals": Recipe("marginals", "boosting", train={"n_estimators": 300}),
    "anm": Recipe("classic", "signed_score", {"score": "anm"}),
    "igci": Recipe("classic", "signed_score", {"score": "igci"}),
    "igci_gaussian": Recipe("classic", "signed_score", {"score": "igci", "reference": "gaussian"}),
    "cds": Recipe("classic", "signed_score", {"score": "cds"}),
    "reci": Recipe("classic", "signed_score", {"score": "reci"}),
    "location_scale": Recipe("classic", "signed_score", {"score": "location_scale"}),
    "slope": Recipe("classic", "signed_score", {"score": "slope"}),
    "classic": Recipe(
        "classic",
        "boosting",
        {"score": "all", "colsample_bytree": 0.7},
        train={"num_leaves": _between(8, 64)},
    ),
    "jarfo": Recipe("jarfo", "boosting", train=_MANY_FEATURES),
    "protoml": Recipe("patterns", "boosting", train=_MANY_FEATURES),
    "kcdc": Recipe("kcdc", "forest", train={"min_samples_leaf": _between(2, 32)}),
    "kcdc_direct": Recipe("kcdc_score", "signed_score", {"rule": "direct"}),
    "kcdc_vote": Recipe("kcdc_score", "signed_score", {"rule": "vote"}),
    "rcc_extra_trees": Recipe(
        "kernel_mean",
        "forest",
        {"extra_trees": True},
        embed=_RCC_VARIANT,
        train={"min_samples_leaf": _between(1, 16)},
    ),
    "rcc_two_forests": Recipe(
        "kernel_mean",
        "two_forests",
        embed=_RCC_VARIANT,
        train={"min_samples_leaf": _between(1, 16), "max_features": 20},
    ),
    "rcc_svm": Recipe(
        "kernel_mean",
        "svm",
        embed=_RCC_VARIANT,
        train={"alpha": _between(1e-6, 1e-4), "scale": [1, 2]},
    ),
    "rcc_net": Recipe("centred_embedding", "mirrored_network"),
    "ncc": Recipe("points", "point_network"),
    "cnn": Recipe("images", "image_network"),
    "cnn_jarfo": Recipe("members", "stack", {"members": "cnn+jarfo", "folds": 0}),
    "ensemble": Recipe(
        "members", "stack", embed={"members": "hybrid+jarfo+anm+igci"}, train={"folds": 3}
    ),
    "graph": Recipe("searched_edges", "boosting", task="graph", train=_GRAPH_TREES),
    "graph_real": Recipe(
        "searched_edges", "boosting", task="graph", train=_GRAPH_TREES, learns_real=True
    ),
    "graph_paper": Recipe("triples", "forest", task="graph"),
    "arrow": Recipe(
        "lags", "boosting", task="arrow", train={"n_estimators": [300, 150], "learning_rate": 0.06}
    ),
    "arrow_paper": Recipe("consecutive", "forest", task="arrow"),
    "noise_form": Recipe("form_features", "noise_form_model", task="noise_form"),
    "lag": Recipe("drives", "boosting", task="lag", train={"n_estimators": [400, 200]}),
}
# These also work with no training.
UNTRAINED = tuple(name for name, known in LEARNERS.items() if known.classifier == "signed_score")


def recipe(learner: str) -> Recipe:
    load_plugins()
    if learner not in LEARNERS:
        raise InputError(f"There is no learner {learner!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[learner]


def component(name: str) -> Any:
    load_plugins()
    if name not in COMPONENTS:
        raise InputError(
            f"There is no component {name!r}. Name its plugin in RCC_PLUGINS, or upgrade."
        )
    return _resolve(COMPONENTS[name])


def task_entry(name: str) -> TaskEntry:
    load_plugins()
    if name not in TASKS:
        raise InputError(f"There is no task {name!r}. Choose from {', '.join(TASKS)}.")
    return TASKS[name]


def task(name: str, **settings: Any) -> Any:
    return _resolve(task_entry(name).definition)(**settings)


def _resolve(path: str) -> Any:
    module, _, attribute = path.partition(":")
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
    """Build an untrained learner by its name.

    Parameters
    ----------
    name : str
        A built-in learner, such as `hybrid`, `rcc` or `jarfo`, or one that a plugin has added.
    **settings : Any
        Each goes to whichever of the featurizer and the classifier takes it. One that neither
        takes is an `InputError`, which lists those that they do.

    Returns
    -------
    Model
        A `Learner`, unless the name belongs to another task than pairs.

    Examples
    --------
    >>> import rcc
    >>> learner = rcc.make_learner("rcc", n_features=100, n_estimators=50)
    >>> learner.featurizer
    KernelMeanEmbedding(n_features=100)
    """
    parts = make_featurizer(name, **settings), make_classifier(name, **settings)
    known = {key for part in parts for key in part.get_params(deep=False)}
    if unknown := sorted(settings.keys() - known):
        raise InputError(
            f"{name} has no setting {unknown[0]!r}. It has {', '.join(sorted(known))}."
        )
    return component(task_entry(recipe(name).task).model)(*parts, name=name)


def _make(name: str, settings: dict[str, Any]) -> Any:
    part = component(name)()
    known = part.get_params(deep=False)
    return part.set_params(**{key: value for key, value in settings.items() if key in known})
