"""The functions that `import rcc` offers."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc import catalog
from rcc.corpus import Corpus
from rcc.errors import InputError
from rcc.learners.learner import Learner
from rcc.model.store import BUNDLED, restore
from rcc.pairs import Pairs
from rcc.tasks.judge import judge
from rcc.tasks.verdict import DEFAULT_THRESHOLD, Verdict

if TYPE_CHECKING:
    from rcc.arrow.verdict import Arrow
    from rcc.auditing.audit import Audit
    from rcc.explanation.explanation import Explanation
    from rcc.graphs.graph import Graph

ModelSource = Learner | str | Path | None
_BUNDLED_FOLDERS = {"pairs": "hybrid", "graph": "graph", "arrow": "arrow"}


def load(source: str | Path | None = None, *, task: str | None = None) -> Learner:
    """Load the bundled model, a model's folder, `models:/rcc@alias`, or a classic score by name.

    `task` is pairs, graph or arrow. It picks the bundled model, and any other must suit it.
    """
    if task is not None and task not in catalog.TASKS:
        raise InputError(f"There is no task {task!r}. Choose from {', '.join(catalog.TASKS)}.")
    source = BUNDLED / _BUNDLED_FOLDERS[task or "pairs"] if source is None else source
    if str(source).startswith("models:/"):
        from rcc.mlops.registry import Registry

        model = Registry.open().load(str(source))
    elif source in catalog.UNTRAINED and not Path(source).is_dir():
        model = catalog.make_learner(str(source)).without_training()
    else:
        model = restore(Path(source))
    if not isinstance(model, Learner):
        raise InputError(f"{source} holds a featurizer, not a model.")
    return model if task is None else _suited(model, task)


def infer(
    x: Any, y: Any, *, model: ModelSource = None, threshold: float = DEFAULT_THRESHOLD
) -> Verdict:
    """Judge whether `x` causes `y`. Data on which nothing can be said is an `InputError`."""
    (verdict,) = infer_all([(x, y)], model=model, threshold=threshold)
    if verdict.verdict == "invalid":
        raise InputError(verdict.reason)
    return verdict


def infer_all(
    pairs: Any, *, model: ModelSource = None, threshold: float = DEFAULT_THRESHOLD
) -> list[Verdict]:
    """Judge each pair. A bad one gets the verdict `invalid`, and the rest are answered."""
    return judge(_resolve(model, "pairs"), Pairs(pairs, lenient=True), threshold)


def explain(
    x: Any, y: Any, *, model: ModelSource = None, threshold: float = DEFAULT_THRESHOLD
) -> "Explanation":
    """Judge a pair as `infer` does, and show why."""
    from rcc.explanation.evidence import gather
    from rcc.explanation.explanation import Explanation
    from rcc.explanation.reading import from_values

    pair, scales = from_values(x, y)
    return Explanation(gather(_resolve(model, "pairs"), pair, threshold, None), scales)


def audit(
    pairs: Any,
    labels: Any,
    *,
    splits: Any = None,
    groups: Any = None,
    unlabelled: Any = None,
    margin: float = 0.1,
) -> "Audit":
    """Check labelled pairs for leaks. `splits` and `groups` have a name for each pair."""
    from rcc.auditing.audit import run_audit
    from rcc.auditing.reading import by_split
    from rcc.auditing.settings import AuditSettings

    corpus = Corpus.of(Pairs(pairs, lenient=True), labels, groups=groups)
    own = None if unlabelled is None else Pairs(unlabelled, lenient=True)
    return run_audit(
        by_split(corpus, splits), own, AuditSettings.parse({"margin": margin}, "audit"), 0
    )


def discover(frame: Any, *, model: ModelSource = None, **options: Any) -> "Graph":
    """Return an acyclic graph over a table's columns.

    The options are `columns`, `categorical`, `knowledge`, `skeleton`, `target`, `threshold`,
    `bootstrap` and `random_state`; `rcc.graphs.api.discover` describes them.
    """
    from rcc.graphs import api

    return api.discover(frame, model=_resolve(model, "graph"), **options)


def arrow_of_time(
    series: Any, *, model: ModelSource = None, threshold: float = DEFAULT_THRESHOLD
) -> "Arrow":
    """Judge whether equally spaced values run forward in time. Mark each gap with NaN."""
    from rcc.arrow import api

    return api.arrow_of_time(series, model=_resolve(model, "arrow"), threshold=threshold)


def _resolve(model: ModelSource, task: str) -> Any:
    if model is None:
        return _bundled(task)
    return _suited(model, task) if isinstance(model, Learner) else load(model, task=task)


def _suited(model: Learner, task: str) -> Learner:
    if model.task != task:
        raise InputError(f"The model {model.name} is for the task {model.task}, not {task}.")
    return model


@cache
def _bundled(task: str) -> Learner:
    return load(task=task)
