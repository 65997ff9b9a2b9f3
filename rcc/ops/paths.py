"""Where a workspace keeps its files, and the small records that stages leave for each other."""

from pathlib import Path
from typing import Any

from rcc.support.files import read_json, write_json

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
OWN = Path("data/own")
REAL = Path("data/real")
# MLflow's default name, so that its own commands find the store with no flags.
DATABASE = "mlflow.db"
STORE = Path("registry/store")
POLICY = Path("registry/policy.yaml")
# These lie apart from a model, whose bytes must be reproducible.
_TRAINING_TIMES = Path("build/training")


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


def save_training_time(checksum: str, started: float, ended: float) -> None:
    write_json(_TRAINING_TIMES / f"{checksum}.json", [started, ended])


def training_time(checksum: str) -> tuple[float, float] | None:
    """Return the start and end in seconds since 1970, or None if it was trained elsewhere."""
    path = _TRAINING_TIMES / f"{checksum}.json"
    return tuple(read_json(path)) if path.is_file() else None
