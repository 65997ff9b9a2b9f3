"""Finds the same pair twice: in other units, in another row order, or mirrored."""

from collections import defaultdict
from typing import Any, NamedTuple

from rcc.corpus import Corpus
from rcc.data.likeness import digests
from rcc.relations import mirror_labels

# Tables with fewer occupied cells than this can have equal counts by chance.
_FEWEST_CELLS = 30
_EXAMPLES = 10


class _Seen(NamedTuple):
    split: str
    id: str
    group: str
    label: str  # in the orientation of the key
    mirrored: bool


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
        several = len({seen.split for alike in self._seen.values() for seen in alike}) > 1
        found: dict[bool, list[tuple[_Seen, _Seen]]] = {False: [], True: []}
        for alike in self._seen.values():
            firsts: dict[tuple[str, bool], _Seen] = {}
            for seen in alike:
                place = seen.split if several else seen.group
                if earlier := next((s for (p, _), s in firsts.items() if p != place), None):
                    found[earlier.mirrored != seen.mirrored].append((earlier, seen))
                firsts.setdefault((place, seen.mirrored), seen)
        where = "in another split" if several else "outside their group"
        return [
            _record("duplicates", f"a copy {where}", found[False]),
            _record("mirror_images", f"a mirror image {where}", found[True]),
        ]


def _record(check: str, twin: str, couples: list[tuple[_Seen, _Seen]]) -> dict[str, Any]:
    conflicts = sum(a.label != b.label for a, b in couples)
    message = f"Pairs with {twin}: {len(couples):,}."
    if couples:
        a, b = couples[0]
        message += f" The first is {b.id} ({b.split}), which matches {a.id} ({a.split})."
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
