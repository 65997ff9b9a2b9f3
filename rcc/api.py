"""The functions that `import rcc` offers."""

from functools import cache
from pathlib import Path
from typing import Any

from rcc import catalog
from rcc.errors import InputError
from rcc.learners.learner import Learner
from rcc.model.store import BUNDLED, restore
from rcc.pairs import Pairs
from rcc.tasks.judge import judge
from rcc.tasks.verdict import DEFAULT_THRESHOLD, Verdict

ModelSource = Learner | str | Path | None


def load(source: str | Path | None = None) -> Learner:
    """Load the bundled model, a model's folder, `models:/rcc@alias`, or a classic score by name."""
    source = BUNDLED / "hybrid" if source is None else source
    if str(source).startswith("models:/"):
        from rcc.mlops.registry import Registry

        return Registry.open().load(str(source))
    if source in catalog.UNTRAINED and not Path(source).is_dir():
        return catalog.make_learner(str(source)).without_training()
    model = restore(Path(source))
    if not isinstance(model, Learner):
        raise InputError(f"{source} holds a featurizer, not a model.")
    return model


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
    learner = model if isinstance(model, Learner) else _bundled() if model is None else load(model)
    return judge(learner, Pairs(pairs, lenient=True), threshold)


@cache
def _bundled() -> Learner:
    return load()
