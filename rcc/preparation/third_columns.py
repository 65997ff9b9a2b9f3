"""What the other columns of a table say about a pair: its groups, and what explains it away."""

from collections.abc import Sequence

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.diagnostics import Code, Diagnostic
from rcc.preparation.rows import CLEAR_LINK, NOTABLE_INFLATION, EffectiveSize
from rcc.stats.dependence import link_p_value
from rcc.stats.effective_size import design_effect
from rcc.stats.ranks import normal_scores, unit_ranks
from rcc.support.arrays import Floats, Ints

# More categories than this are groups, such as subjects, and no variable to compare across.
MOST_LEVELS = 20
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
            is_name = place >= len(columns) or column.kind == Kind.CATEGORICAL
            means = self._group_means(column) if is_name else None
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
        self._intraclass = np.maximum(self._explained - chance, 0) / np.maximum(1 - chance, 1e-9)

    def clusters(self, pair: Pair) -> EffectiveSize | None:
        """Return what a pair is worth if its link lies only between the groups of some column."""
        if not self._groups or (places := self._places_of(pair)) is None:
            return None
        factors = design_effect(pair.rows / self._sizes, *self._intraclass[places])
        factors[np.isin(self._names, pair.names)] = 1
        for third in np.argsort(-factors, kind="stable")[:3]:
            name = str(self._names[third])
            if factors[third] >= NOTABLE_INFLATION and not self._linked_within(pair, name):
                is_trait = name in self._columns and self._sizes[third] <= MOST_LEVELS
                code = Code.SHARED_CATEGORY if is_trait else Code.CLUSTERS
                cause = code.of(name, groups=int(self._sizes[third]))
                return EffectiveSize(max(round(pair.rows / factors[third]), 1), cause)
        return None

    def doubts(self, pair: Pair) -> list[Diagnostic]:
        """Hold each other column fixed in turn, by partial correlations."""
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
            return [self._naming(Code.SIGN_TURNS, turned, z)]
        if (gone := usable & (np.abs(z) < _GONE) & (np.abs(left) < abs(link) / 3)).any():
            return [self._naming(Code.EXPLAINED_AWAY, gone, np.abs(z))]
        return []

    def _naming(self, code: Code, found: np.ndarray, order: Floats) -> Diagnostic:
        best = np.flatnonzero(found)[np.argsort(order[found], kind="stable")[:3]]
        names = self._names[best].tolist()
        return code.of(*names, listed=" or ".join(map(repr, names)))

    def _places_of(self, pair: Pair) -> list[int] | None:
        known = all(name in self._places for name in pair.names)
        return [self._places[name] for name in pair.names] if known else None

    def _has_order(self, name: str) -> bool:
        return self._columns[name].kind == Kind.NUMERIC or name not in self._groups

    def _group_means(self, column: Column) -> Floats | None:
        """If the column makes groups, return each one's mean scores times the root of its share."""
        values = column.values
        levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if not 3 <= np.isfinite(levels).sum() <= len(values) / 1.5:
            return None
        order = np.argsort(codes, kind="stable")
        sums = np.add.reduceat(self._scores[order], np.cumsum(sizes) - sizes)
        means = sums / np.sqrt(sizes * len(values))[:, None]
        self._groups[column.name] = codes
        return np.asarray(means)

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
        found = normal_scores(column.values[present])
    scores[present] = found - found.mean()
    return scores / scores.std()
