"""Does X cause Y, and how sure can I be?

The names in `__all__` are the public interface. They load on first use, so importing is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rcc.api import arrow_of_time, audit, discover, explain, infer, infer_all, load
    from rcc.catalog import make_learner
    from rcc.errors import InputError, InputWarning
    from rcc.features.embedding import KernelMeanEmbedding
    from rcc.learners.learner import Learner
    from rcc.model.store import save
    from rcc.pairs import Pairs
    from rcc.relations import Relation
    from rcc.tasks.verdict import Verdict

_MODULES = {
    "InputError": "errors",
    "InputWarning": "errors",
    "KernelMeanEmbedding": "features.embedding",
    "Learner": "learners.learner",
    "Pairs": "pairs",
    "Relation": "relations",
    "Verdict": "tasks.verdict",
    "arrow_of_time": "api",
    "audit": "api",
    "discover": "api",
    "explain": "api",
    "infer": "api",
    "infer_all": "api",
    "load": "api",
    "make_learner": "catalog",
    "save": "model.store",
}
__all__ = [
    "InputError",
    "InputWarning",
    "KernelMeanEmbedding",
    "Learner",
    "Pairs",
    "Relation",
    "Verdict",
    "arrow_of_time",
    "audit",
    "discover",
    "explain",
    "infer",
    "infer_all",
    "load",
    "make_learner",
    "save",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("rcc-causal")
    if name not in _MODULES:
        raise AttributeError(f"module 'rcc' has no attribute {name!r}")
    return getattr(import_module(f"rcc.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
