"""Audits a corpus: finds copies of its pairs, runs the other checks, and holds the findings."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rcc.data.collections.reading import read_labelled
from rcc.data.corpus import Corpus
from rcc.data.fingerprints import digests
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import mirror_labels
from rcc.data.shards.pairs import is_corpus, read_corpus
from rcc.data.shards.store import shards
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.jobs import progress
from rcc.training.audit.settings import AuditSettings
from rcc.training.audit.shortcuts import FEWEST_PAIRS, Placement, find_shortcuts

# These bound the matrices of distances, which grow with the square of the pairs.
_PLACED_CORPUS_PAIRS = 2000
_PLACED_OWN_PAIRS = 1000
# With fewer, the interval of a score at chance reaches past 60%.
_ENOUGH_PAIRS = 100
_UNCHECKED = f" Directions were not checked: that needs causal pairs in {FEWEST_PAIRS} groups."
# Tables with fewer occupied cells than this can have equal counts by chance.
_FEWEST_CELLS = 30
# Enough to find the source of the copies, in a record that stays short.
_EXAMPLES = 10
_TWINS = {"duplicates": "a copy", "mirror_images": "a mirror image"}


@dataclass(frozen=True)
class Audit:
    """The findings of `audit`. Print it for sentences.

    Attributes
    ----------
    checks : list of dict
        A record for each check. Each has its name as `check`, whether it fails as `leak`, and a
        `message`.

    Examples
    --------
    Here the last pair is a copy of the first, in another split.

    >>> import numpy as np, rcc
    >>> pairs = list(np.random.default_rng(0).normal(size=(12, 2, 100)))
    >>> found = rcc.audit([*pairs, pairs[0]], [0] * 13, splits=["train"] * 12 + ["test"])
    >>> [leak["check"] for leak in found.leaks]
    ['duplicates']
    """

    splits: dict[str, int]
    sampled_pairs: int
    checks: list[dict[str, Any]]
    _placement: Placement | None

    @property
    def leaks(self) -> list[dict[str, Any]]:
        """The records of the checks that fail."""
        return [check for check in self.checks if check["leak"]]

    @property
    def directions_checked(self) -> bool:
        return any(check.get("question") == "direction" for check in self.checks)

    @property
    def sentence(self) -> str:
        pairs = f"{sum(self.splits.values()):,} pairs"
        gap = _UNCHECKED * (not self.directions_checked)
        if self.leaks:
            return f"{len(self.leaks)} of {len(self.checks)} checks fail on {pairs}.{gap}"
        if gap:
            return f"The audit of {pairs} is incomplete.{gap}"
        weak = ", but so few can show only a large one" * (self.sampled_pairs < _ENOUGH_PAIRS)
        return f"No leak found in {pairs}{weak}."

    def to_dict(self) -> dict[str, Any]:
        """Return what `audit --json` prints."""
        return {
            "leaks": self.leaks,
            "checks": self.checks,
            "directions_checked": self.directions_checked,
            "pairs": sum(self.splits.values()),
            "splits": self.splits,
            "sampled_pairs": self.sampled_pairs,
        }

    def save(self, path: str | Path) -> None:
        """Draw the scores, and a map of the unlabelled pairs if there are any.

        Parameters
        ----------
        path : str or Path
            A name that ends in .png, .svg or .pdf.
        """
        from rcc.support.drawing import save_picture
        from rcc.training.audit.picture import draw

        save_picture(lambda: draw(self.sentence, self.checks, self._placement), Path(path))

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *(f"  {leak['message']}" for leak in self.leaks)])


def run_audit(
    parts: Iterable[tuple[str, Corpus]],
    unlabelled: Iterable[Pair] | None,
    settings: AuditSettings,
    seed: int,
) -> Audit:
    """Look for copies among all the pairs, and for shortcuts in a random sample of them."""
    rng = np.random.default_rng(seed)
    copies, splits, left_out = Copies(), Counter[str](), 0
    sample, tickets = Corpus.of([], []), np.empty(0)
    for split, whole in progress(parts, "Auditing"):
        part = whole[
            np.array([p.defect() is None for p in whole.pairs], bool) & (whole.weights > 0)
        ]
        left_out += len(whole) - len(part)
        copies.add(split, part)
        splits[split] += len(part)
        # Each pair draws a ticket and the lowest stay, so memory does not grow with the corpus.
        tickets = np.append(tickets, rng.random(len(part)))
        kept = np.argsort(tickets)[: settings.pairs]
        part = replace(
            part,
            pairs=Pairs(replace(pair, values=pair.values.copy()) for pair in part.pairs),
        )
        sample, tickets = Corpus.concatenate([sample, part])[kept], tickets[kept]
    if left_out:
        message = f"Left out {left_out:,} pairs that are unreadable, constant or of weight 0."
        remark(Code.NOTICE.of(detail=message), stacklevel=2)
    if len(sample) < FEWEST_PAIRS:
        raise InputError(
            f"An audit needs {FEWEST_PAIRS} usable pairs, and there are {len(sample)}."
        )

    placement = None
    if unlabelled is not None:
        placement = Placement.of(sample[:_PLACED_CORPUS_PAIRS], _some_usable(unlabelled, rng), seed)
    checks = list(find_shortcuts(sample, settings.margin, seed))
    checks += copies.records()
    checks += [placement.record(settings.margin)] if placement else []
    return Audit(dict(splits), len(sample), checks, placement)


def _some_usable(pairs: Iterable[Pair], rng: np.random.Generator) -> Pairs:
    tickets = ((rng.random(), n, pair) for n, pair in enumerate(pairs) if pair.defect() is None)
    kept = sorted(heapq.nsmallest(_PLACED_OWN_PAIRS, tickets), key=lambda ticket: ticket[1])
    if not kept:
        raise InputError("None of the unlabelled pairs is usable: each is unreadable or constant.")
    return Pairs(pair for _, _, pair in kept)


def read_splits(paths: Sequence[str | Path], options: ReadOptions) -> Iterator[tuple[str, Corpus]]:
    """Yield parts under their splits' names. A path is a split, or a corpus with a folder each."""
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("A path is given twice. Name each split once.")
    for path in map(Path, paths):
        if not is_corpus(path):
            yield str(path), _apart(read_labelled(path, options), path)
            continue
        for shard in shards(path):
            folder = shard.parent if path.is_dir() else shard
            inside = len(paths) == 1 and folder != path
            yield (
                str(folder.relative_to(path) if inside else folder),
                _apart(read_corpus(shard), folder),
            )


def _apart(part: Corpus, source: Path) -> Corpus:
    """A pair with no group goes by its id, which another file may use for another pair."""
    ungrouped = part.groups == np.array(part.pairs.ids)
    return replace(
        part, groups=np.where(ungrouped, np.char.add(f"{source}/", part.groups), part.groups)
    )


def by_split(corpus: Corpus, splits: Any) -> Iterator[tuple[str, Corpus]]:
    names = np.full(len(corpus), "all") if splits is None else np.asarray(splits, dtype=str)
    if names.shape != (len(corpus),):
        raise InputError(
            f"There are {len(corpus):,} pairs but {names.size:,} splits. Name each pair's."
        )
    for name in dict.fromkeys(names.tolist()):
        yield name, corpus[names == name]


class _Seen(NamedTuple):
    split: str
    id: str
    group: str
    label: str  # in the orientation of the key
    mirrored: bool


_Couples = list[tuple[_Seen, _Seen]]


class Copies:
    """Takes a corpus part by part, and keeps only a digest of each pair."""

    def __init__(self) -> None:
        self._seen: dict[bytes, list[_Seen]] = defaultdict(list)

    def add(self, split: str, part: Corpus) -> None:
        for pair, group, *labels in zip(
            part.pairs, part.groups, part.labels, mirror_labels(part.labels), strict=True
        ):
            forward, backward = digests(pair, _FEWEST_CELLS)
            mirrored = backward < forward
            # A pair that is its own mirror image cannot disagree with a copy about direction.
            label = min(labels) if forward == backward else labels[mirrored]
            self._seen[min(forward, backward)].append(_Seen(split, pair.id, group, label, mirrored))

    def records(self) -> list[dict[str, Any]]:
        """Count copies across splits; with one split, those that no group holds together."""
        places = {(seen.group, seen.split) for alike in self._seen.values() for seen in alike}
        several = len({split for _, split in places}) > 1
        ungrouped = self._couples(lambda seen: (seen.split, seen.group))
        found = self._couples(lambda seen: seen.split) if several else ungrouped
        where = "in another split" if several else "outside their group"
        records = [
            _record(check, f"{twin} {where}", found[mirrored], len(ungrouped[mirrored]))
            for mirrored, (check, twin) in enumerate(_TWINS.items())
        ]
        return records + [_shared_groups(places)] * several

    def _couples(self, place: Callable[[_Seen], object]) -> list[_Couples]:
        """Return the copies, then the mirror images, of earlier pairs in other places."""
        found: list[_Couples] = [[], []]
        for alike in self._seen.values():
            firsts: dict[object, _Seen] = {}
            for seen in alike:
                if earlier := next((s for p, s in firsts.items() if p != place(seen)), None):
                    found[earlier.mirrored != seen.mirrored].append((earlier, seen))
                firsts.setdefault(place(seen), seen)
        return found


def _shared_groups(places: set[tuple[str, str]]) -> dict[str, Any]:
    shared = sorted(str(g) for g, splits in Counter(g for g, _ in places).items() if splits > 1)
    return {
        "check": "shared_groups",
        "count": len(shared),
        "examples": shared[:_EXAMPLES],
        "leak": bool(shared),
        "message": f"Groups with pairs in several splits: {len(shared):,}.",
    }


def _record(check: str, twin: str, couples: _Couples, anywhere: int) -> dict[str, Any]:
    conflicts = sum(a.label != b.label for a, b in couples)
    message = f"Pairs with {twin}: {len(couples):,}."
    if couples:
        a, b = couples[0]
        message += f" The first is {b.id} ({b.split}), which matches {a.id} ({a.split})."
    if anywhere > len(couples):
        message += f" {anywhere - len(couples):,} more have one within their own split."
    return {
        "check": check,
        "count": len(couples),
        "conflicting_labels": conflicts,
        "examples": [
            [{"split": seen.split, "id": seen.id} for seen in couple]
            for couple in couples[:_EXAMPLES]
        ],
        "leak": bool(couples),
        "message": message + f" Labels disagree for {conflicts:,}." * bool(conflicts),
    }
