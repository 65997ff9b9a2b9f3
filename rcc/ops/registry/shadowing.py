"""Finds what a challenger answered as a shadow, beside the champion."""

from contextlib import suppress
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from rcc.data.collections.capture import MARKER, read_traffic
from rcc.errors import InputError
from rcc.ops.drift.labelled import Shadowing
from rcc.ops.registry.versions import Registry
from rcc.ops.workspace import STORE
from rcc.support.files import write_text

_NOTE = STORE / "shadow-capture.txt"
_MOST_PAIRS = 20_000


def note_capture(root: Path, folder: Path) -> None:
    """Let `promote` find the folder. A server whose workspace is read-only goes on without."""
    with suppress(OSError):
        (root / STORE).mkdir(parents=True, exist_ok=True)
        write_text(root / _NOTE, str(folder))


def shadowing(
    registry: Registry, champion: ModelVersion, challenger: ModelVersion, folder: Path | None
) -> Shadowing | None:
    """Without a folder, use the one to which a server last wrote a shadow's answers."""
    noted = registry.tracker.root / _NOTE
    is_named = folder is not None
    if folder is None and noted.exists():
        folder = Path(noted.read_text())
    if folder is None or not (is_named or (folder / MARKER).exists()):
        return None
    traffic = read_traffic(folder, _MOST_PAIRS)
    names = [f"models:/{version.name}/{version.version}" for version in (champion, challenger)]
    both = (traffic.records[["model", "shadow_model"]] == names).all(axis=1).to_numpy()
    if not (both.any() or is_named):
        return None
    records = traffic.records[both]
    verdicts = {
        "champion": records.verdict.to_numpy(str),
        "challenger": records.shadow_verdict.to_numpy(str),
    }
    labels = records.relation.fillna("").to_numpy(str)
    try:
        models = list(map(registry.load, names))
    except InputError:
        # The gates say why a version does not load.
        return None
    return Shadowing.of(models, traffic.pairs[both], verdicts, labels)
