"""Does X cause Y, and how sure can I be?

The names in `__all__` are the public interface. They load on first use, so importing is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rcc.api import arrow_of_time, audit, discover, explain, infer, infer_all, load
    from rcc.arrow.verdict import Arrow
    from rcc.auditing.audit import Audit
    from rcc.catalog import make_learner
    from rcc.corpus import Corpus
    from rcc.data.collections import read_labelled, read_pairs
    from rcc.data.tables import Table, read_table
    from rcc.errors import InputError, InputWarning
    from rcc.explanation.explanation import Explanation
    from rcc.features.embedding import KernelMeanEmbedding
    from rcc.graphs.graph import Graph
    from rcc.graphs.knowledge import Knowledge
    from rcc.learners.learner import Learner
    from rcc.model.store import save
    from rcc.pairs import Pair, Pairs
    from rcc.relations import Relation
    from rcc.tasks.verdict import Verdict

_MODULES = {
    "Arrow": "arrow.verdict",
    "Audit": "auditing.audit",
    "Corpus": "corpus",
    "Explanation": "explanation.explanation",
    "Graph": "graphs.graph",
    "InputError": "errors",
    "InputWarning": "errors",
    "KernelMeanEmbedding": "features.embedding",
    "Knowledge": "graphs.knowledge",
    "Learner": "learners.learner",
    "Pair": "pairs",
    "Pairs": "pairs",
    "Relation": "relations",
    "Table": "data.tables",
    "Verdict": "tasks.verdict",
    "arrow_of_time": "api",
    "audit": "api",
    "discover": "api",
    "explain": "api",
    "infer": "api",
    "infer_all": "api",
    "load": "api",
    "make_learner": "catalog",
    "read_labelled": "data.collections",
    "read_pairs": "data.collections",
    "read_table": "data.tables",
    "save": "model.store",
}
__all__ = [
    "Arrow",
    "Audit",
    "Corpus",
    "Explanation",
    "Graph",
    "InputError",
    "InputWarning",
    "KernelMeanEmbedding",
    "Knowledge",
    "Learner",
    "Pair",
    "Pairs",
    "Relation",
    "Table",
    "Verdict",
    "arrow_of_time",
    "audit",
    "discover",
    "explain",
    "infer",
    "infer_all",
    "load",
    "make_learner",
    "read_labelled",
    "read_pairs",
    "read_table",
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
