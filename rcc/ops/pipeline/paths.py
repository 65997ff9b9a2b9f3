"""Writes the figures that DVC compares between runs."""

from pathlib import Path
from typing import Any

from rcc.support.files import write_json

PARAMS = Path("params.yaml")
FINGERPRINTS = Path("build/fingerprints")
# A file for each learner with the hash of its corpus, since DVC cannot look a learner's task up.
CORPUS_HASHES = Path("build/corpora")
SIMULATOR_FIT = Path("build/transduce.json")
CORPORA = (Path("data/corpus"), Path("data/tasks"))
EMBEDDINGS = Path("data/embeddings")
MODELS = Path("models")
RESULTS = Path("results")
AUDIT = RESULTS / "audit"
MANIFEST = "manifest.json"


def variant_folder(learner: str, settings: dict[str, Any]) -> Path:
    """Each choice of featurizer settings has an embedding of its own."""
    name = ",".join(f"{key}={value}" for key, value in sorted(settings.items()))
    return EMBEDDINGS / learner / (name or "default")


def write_figures(path: Path, figures: Any) -> None:
    """Round them, and leave out those that could not be measured."""
    write_json(path, _rounded(figures))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value
