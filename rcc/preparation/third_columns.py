"""What the other columns of a table say about a pair: its groups, and what explains it away."""

import re
from collections.abc import Sequence

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.preparation.worth import CLEAR_LINK, NOTABLE_FACTOR, Worth
from rcc.stats.dependence import link_p_value, unit_ranks
from rcc.stats.normal import normal_quantiles
from rcc.support.arrays import Floats, Ints

_GROUP_NAME = re.compile(r"id$|subj|patient|person|site|school|cluster|group|batch|cent[er]", re.I)
# As z-scores: a link that is plain, one that is still there, and one that is gone.
_PLAIN, _PRESENT, _GONE = 4.0, 3.0, 2.0


class ThirdColumns:
    """Works on normal scores, with zeros in the gaps, so that one product serves every pair."""

    def __init__(self, columns: Sequence[Column], identifiers: Sequence[Column]) -> None:
        self._columns = {column.name: column for column in columns}
        self._places = {name: place for place, name in enumerate(self._columns)}
        scores = np.array([_scores(column) for column in columns]).T
        self._scores, rows = scores, len(scores)
        self._links = scores.T @ scores / rows
        self._groups: dict[str, Ints] = {}
        # Each third column has some rows here, whose products give what it explains.
        parts, names = [], []
        for place, column in enumerate([*columns, *identifiers]):
            means = self._group_means(column, is_identifier=place >= len(columns))
            if means is not None or place < len(columns):
                parts.append(self._links[[place]] if means is None else means)
                names.append(column.name)
        self._names, self._sizes = np.array(names), np.array([len(part) for part in parts])
        self._parts, self._starts = (
            np.concatenate(parts).T.copy(),
            np.cumsum(self._sizes) - self._sizes,
        )
        self._explained = np.add.reduceat(self._parts**2, self._starts, axis=1)
        chance = np.where(self._sizes > 2, (self._sizes - 1) / rows, 1)
        # The intraclass correlation of each column in each grouping.
        self._alike = np.maximum(self._explained - chance, 0) / np.maximum(1 - chance, 1e-9)

    def worth(self, pair: Pair) -> Worth | None:
        """Return what a pair is worth if its link lies only between the groups of some column."""
        if not self._groups or (places := self._places_of(pair)) is None:
            return None
        factors = 1 + (pair.rows / self._sizes - 1) * self._alike[places].prod(axis=0)
        factors[np.isin(self._names, pair.names)] = 1
        for third in np.argsort(-factors, kind="stable")[:3]:
            name = str(self._names[third])
            if factors[third] >= NOTABLE_FACTOR and not self._linked_within(pair, name):
                cause = f"rows with the same {name!r} resemble each other"
                remedy = f"To compare within each {name!r}, name it with --group."
                rows = max(round(pair.rows / factors[third]), 1)
                return Worth(rows, cause, remedy, group=name, groups=int(self._sizes[third]))
        return None

    def warnings(self, pair: Pair) -> list[str]:
        if (places := self._places_of(pair)) is None or not all(map(self._has_order, pair.names)):
            return []
        x, y = places
        link, rows = self._links[x, y], min(pair.rows, len(self._scores))
        if abs(link) * np.sqrt(rows) < _PLAIN:
            return []
        room = (1 - self._explained[x]) * (1 - self._explained[y])
        left = link - np.add.reduceat(self._parts[x] * self._parts[y], self._starts)
        left /= np.sqrt(np.maximum(room, 1e-12))
        z = np.sign(link) * left * np.sqrt(np.maximum(rows - self._sizes - 2, 0))
        # A near copy of either column leaves nothing to judge by.
        usable = (self._explained[places].max(axis=0) < 0.995) & ~np.isin(self._names, pair.names)
        if (turned := usable & (z < -_PRESENT)).any():
            listed = self._listed(turned, z)
            return [
                f"The sign turns within {listed}: with that held fixed, the columns go together "
                "the other way. If it comes before both, name it with --adjust or --group."
            ]
        if (gone := usable & (np.abs(z) < _GONE) & (np.abs(left) < abs(link) / 3)).any():
            listed = self._listed(gone, np.abs(z))
            return [
                f"Explained away by {listed}: with that held fixed, little of the link is left. It "
                "may be a common cause or a step between the two; --adjust holds it fixed."
            ]
        return []

    def _listed(self, found: np.ndarray, order: Floats) -> str:
        best = np.flatnonzero(found)[np.argsort(order[found], kind="stable")[:3]]
        return " or ".join(repr(str(name)) for name in self._names[best])

    def _places_of(self, pair: Pair) -> list[int] | None:
        known = all(name in self._places for name in pair.names)
        return [self._places[name] for name in pair.names] if known else None

    def _has_order(self, name: str) -> bool:
        return self._columns[name].kind == Kind.NUMERIC or name not in self._groups

    def _group_means(self, column: Column, is_identifier: bool) -> Floats | None:
        """If the column makes groups, return each one's mean scores times the root of its share."""
        values = column.values
        is_name = is_identifier or column.kind == Kind.CATEGORICAL
        if not is_name and (values != np.round(values)).any():
            return None
        levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if not 3 <= len(levels) <= len(values) / 1.5:
            return None
        order = np.argsort(codes, kind="stable")
        sums = np.add.reduceat(self._scores[order], np.cumsum(sizes) - sizes)
        means = sums / np.sqrt(sizes * len(values))[:, None]
        if not (is_name or _GROUP_NAME.search(column.name) or self._is_code(column, means)):
            return None
        self._groups[column.name] = codes
        return np.asarray(means)

    def _is_code(self, column: Column, means: Floats) -> bool:
        """Whole numbers are codes if columns differ between them, but not along their order."""
        place, chance = self._places[column.name], (len(means) - 1) / len(self._scores)
        between = np.square(means).sum(axis=0) - chance
        between[place] = 0
        strong = between > 0.25
        return bool(
            strong.sum() > 1 and (self._links[place, strong] ** 2).sum() < between[strong].sum() / 3
        )

    def _linked_within(self, pair: Pair, group: str) -> bool:
        columns = [self._columns[name] for name in pair.names]
        kept = np.isfinite(columns[0].values) & np.isfinite(columns[1].values)
        _, codes, sizes = np.unique(
            self._groups[group][kept], return_inverse=True, return_counts=True
        )
        within = []
        for column in columns:
            scores = self._scores[kept, self._places[column.name]]
            within.append(scores - (np.bincount(codes, scores) / sizes)[codes])
        if len(codes) <= len(sizes) or min(np.std(within, axis=1)) < 1e-6:
            return False
        # Groups with a wide spread in both would pass for a link, so each is scaled to the same.
        if len(codes) >= 8 * len(sizes):
            within = [w / np.sqrt(np.bincount(codes, w * w) / sizes + 1e-12)[codes] for w in within]
        share = 1 - len(sizes) / len(codes)
        if Kind.CATEGORICAL in pair.kinds or len(codes) < 8 * len(sizes):
            return bool(abs(np.corrcoef(within)[0, 1]) * np.sqrt(share * len(codes)) > _PLAIN)
        return link_p_value(Pair(np.column_stack(within)), share) < CLEAR_LINK


def _scores(column: Column) -> Floats:
    """Categories count as whether they are the commonest."""
    present, scores = np.isfinite(column.values), np.zeros(len(column.values))
    _, codes, sizes = np.unique(column.values[present], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return scores
    if column.kind == Kind.CATEGORICAL:
        found = unit_ranks(codes == sizes.argmax())
    else:
        found = normal_quantiles((np.cumsum(sizes) - sizes / 2) / len(codes))[codes]
    scores[present] = found - found.mean()
    return scores / scores.std()
