"""Finds the same pair twice: in other units, in another row order, or mirrored."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from rcc.data.corpus import Corpus
from rcc.data.fingerprints import digests
from rcc.data.relations import mirror_labels

# Tables with fewer occupied cells than this can have equal counts by chance.
_FEWEST_CELLS = 30
# Enough to find the source of the copies, in a record that stays short.
_EXAMPLES = 10
_TWINS = {"duplicates": "a copy", "mirror_images": "a mirror image"}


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
