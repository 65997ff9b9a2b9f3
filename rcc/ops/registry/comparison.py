"""The gates that set a challenger beside the champion."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.data.collections.capture_store import is_capture
from rcc.data.collections.custody import labels_of
from rcc.data.collections.snapshots import SNAPSHOTS, latest_snapshots, read_snapshots
from rcc.data.corpus import Corpus
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.models.overlap import trained_on
from rcc.ops.paths import REAL
from rcc.ops.registry.policy import Gate, Limits, read_limits
from rcc.ops.registry.slices import MOST_PAIRS, Slice, by_family, by_likeness, disputed, much_worse
from rcc.ops.registry.versions import Registry, snapshots_of, uri_of
from rcc.stats.intervals import bootstrap_interval, sign_flip_p_value
from rcc.training.evaluation import Hits

_OVERALL, _LEARNED = "no worse than the champion", "no slice of your pairs much worse"


@dataclass(frozen=True)
class Disputed:
    """A label that goes against the evidence, under the id that its sender knows."""

    id: str
    author: str | None = None


class Evidence(NamedTuple):
    """Three corpora that neither model learned from, and the own pairs that the challenger did."""

    gate_set: Any
    real: Any = None
    own: Any = None
    learned: Corpus | None = None


def compare_versions(
    registry: Registry,
    task_name: str,
    challenger: ModelVersion,
    champion: ModelVersion,
    shadow_winner: str | None,
) -> tuple[list[Gate], list[Disputed]]:
    root, task = registry.tracker.root, catalog.task(task_name)
    limits = read_limits(root, task_name)
    try:
        models = [registry.load(uri_of(version)) for version in (challenger, champion)]
    except InputError as error:
        return [Gate(_OVERALL, False, f"cannot be compared: {error}")], []
    learned, further = None, []
    if snapshots := snapshots_of(challenger):
        try:
            learned = _learned([root / SNAPSHOTS / name for name in snapshots], models[1])
        except InputError as error:
            further.append(Gate(_LEARNED, False, str(error)))
    if shadow_winner:
        detail = f"the {shadow_winner} was right significantly more often"
        further.append(Gate("no worse as a shadow", shadow_winner == "challenger", detail))
    real = root / REAL / "test"
    evidence = Evidence(
        limits.gate_set.frozen(registry.tracker, task_name),
        task.held_out_real(real, models) if real.is_dir() else None,
        limits.gate_set.own(root, task_name, models),
        learned,
    )
    has_gained = shadow_winner == "challenger" or not {*snapshots} <= {*snapshots_of(champion)}
    gates, ids = compare(task_name, models, evidence, limits, has_gained)
    return gates + further, _as_sent(root, ids, learned) if learned and ids else []


def compare(
    task_name: str,
    models: list[Any],
    evidence: Evidence,
    limits: Limits,
    has_gained: bool,
) -> tuple[list[Gate], list[str]]:
    """Return the gates of the first model against the second, and the ids of disputed pairs.

    A model that `has_gained` elsewhere may lose a little on simulated pairs.
    """
    task, gates, ids = catalog.task(task_name), [], []
    # A few pairs can show that a model is worse, but never that it is nearly as good.
    for name, corpus in (("held-out real", evidence.real), ("your own", evidence.own)):
        if corpus:
            now, before = (task.hits(model, corpus) for model in models)
            # The bootstrap takes three losses and no gain for a clear difference.
            is_clear = sign_flip_p_value(now.values - before.values, now.weights, now.groups) < 0.05
            is_worse, detail = is_clear and now.mean < before.mean, _difference(now, before)[2]
            gates.append(Gate(f"no worse on {name} pairs", not is_worse, detail))
            has_gained |= corpus is evidence.real and is_clear and not is_worse
    now, before = (task.hits(model, evidence.gate_set) for model in models)
    low, high, detail = _difference(now, before)
    gates.insert(0, Gate(_OVERALL, (high >= 0 or has_gained) and low >= -limits.max_drop, detail))
    if task_name == catalog.DEFAULT_TASK:
        families = by_family(evidence.gate_set, now.values, before.values)
        gates.append(_slice_gate("no simulated family much worse", families, limits))
    if evidence.learned:
        slices = by_likeness(evidence.learned, *models)
        gates.append(_slice_gate(_LEARNED, slices, limits))
        ids = disputed(slices, limits.max_slice_drop)
    return gates, ids


def _difference(new: Hits, old: Hits) -> tuple[float, float, str]:
    """Return the paired bootstrap's 95% interval of the challenger's score less the champion's."""
    low, high = bootstrap_interval(new.values - old.values, new.weights, new.groups)
    detail = (
        f"{new.mean:.3f} against {old.mean:.3f} "
        f"on {len(new.values):,} items; difference {low:+.3f} to {high:+.3f} (95%)"
    )
    return low, high, detail


def _slice_gate(name: str, slices: list[Slice], limits: Limits) -> Gate:
    if not (worse := much_worse(slices, limits.max_slice_drop)):
        return Gate(name, True, f"slices compared: {len(slices)}")
    return Gate(name, False, f"{len(worse)} of {len(slices)} slices; in the worst it {worse[0]}")


def _learned(snapshots: list[Path], champion: Any) -> Corpus:
    """Of very many pairs, take first those that are new to the champion."""
    with collected():
        if len(corpus := read_snapshots(snapshots)) <= MOST_PAIRS:
            return corpus
        order = np.random.default_rng(0).permutation(len(corpus))
        order = order[np.argsort(trained_on(champion, corpus.pairs)[order], kind="stable")]
    return corpus[np.sort(order[:MOST_PAIRS])]


def _as_sent(root: Path, ids: list[str], learned: Corpus) -> list[Disputed]:
    """A snapshot knows a captured pair by a digest. Only its capture has the id.

    A label that has since been retracted or corrected is in dispute no longer.
    """
    relations = dict(zip(learned.pairs.ids, learned.labels, strict=True))
    sent: dict[str, list[Disputed]] = {}
    for path in latest_snapshots(root / SNAPSHOTS):
        if is_capture(folder := root / Path(path).expanduser()):
            for digest, id, relation, author in labels_of(folder, set(ids)):
                stands = relation == relations[digest]
                sent.setdefault(digest, []).extend([Disputed(id, author)] * stands)
    return [label for id in ids for label in sent.get(id, [Disputed(id)])]
