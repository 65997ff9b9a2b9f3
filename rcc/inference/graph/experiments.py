"""Finds links and their directions in rows that come from several experiments or regimes.

A column follows one regression in every condition that does not act on it, as in GIES (Hauser and
Bühlmann, 2012). Further targets are chosen inside the score at a price, as joint causal inference
does with its context variables (Mooij, Magliacane and Claassen, 2020). They are allowed even where
the user has named some, since real experiments have side effects and batches.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import t

from rcc.data.columns import Column
from rcc.errors import InputError
from rcc.models.graph.basis import Basis, Variables, sampled_rows
from rcc.models.graph.orders import Family, OrderSearch, Terms, regress
from rcc.models.graph.searched import expansion, near
from rcc.preparation.conditions import Conditions
from rcc.support.arrays import Flags, Floats, Ints
from rcc.support.dags import Constraints

_MOST_ROWS = 30_000
# Conditions times the square of the terms, which bounds the memory at half a gigabyte.
_MOST_CELLS = 60_000_000
# BOSS's usual multiple of the BIC's price, since no learned model looks these links over.
_PRICE = 2
_SWEEPS = 6
_DECISIVE = np.log(20)
# No column is taken to be fixed more closely than this share of its variance.
_LEAST_VARIANCE = 1e-3
# How a column behaves in a condition: as elsewhere, with its own level and spread, or cut loose.
_SHARED, _SHIFTED, _CUT = range(3)


class Experiments(NamedTuple):
    """`chances[i, j]` is that of i → j, and `tested` flags the arrows that an experiment bears out.

    `log_odds` is what the told targets add to the odds of i → j.
    """

    chances: Floats
    tested: Flags
    log_odds: Floats


def search_experiments(
    columns: Sequence[Column], conditions: Conditions, known: Constraints
) -> Experiments:
    table = Variables.of(columns, _MOST_ROWS)
    basis, order = Basis(table), table.order
    codes = conditions.codes[sampled_rows(len(conditions.codes), _MOST_ROWS)]
    functions, terms, owners = expansion(basis, table.kinds, _lines(basis, codes), curved=True)
    if len(conditions.targets) * len(functions) ** 2 > _MOST_CELLS:
        raise InputError("There are too many conditions for so many columns. Choose --columns.")
    moments = _Moments.of(functions, basis.present[owners], codes, len(conditions.targets))
    score = _Score(moments, terms, conditions.targets[:, order])
    known, ranks = known.reordered(order), basis.functions[:, 0]
    allowed = ~known.barred & (
        near(basis, np.abs(ranks @ ranks.T)) if known.skeleton is None else known.skeleton
    )
    search = OrderSearch(score.family, terms.owners, allowed).climb()
    families = sorted(search.families().items())
    acted = np.transpose([score.states(j, family)[0] != _SHARED for j, family in families])
    # That a column stays as it was means something only if it usually does.
    steady = ~acted & (3 * acted.sum(axis=0) <= len(acted))
    told = conditions.targets[:, order]
    log_odds, guessed = _responses(moments, terms, told), _responses(moments, terms, acted)
    tested = (told[:, :, None] & steady[:, None]).any(axis=0)
    # Where a target is only guessed, the other column must be seen to follow it, or to stay put.
    guessed = (guessed - guessed.T) * (acted[:, :, None] & steady[:, None]).any(axis=0)
    tested = tested | tested.T | (guessed > _DECISIVE) | (guessed.T < -_DECISIVE)
    back = np.ix_(np.argsort(order), np.argsort(order))
    chances = search.sample(_SWEEPS)
    return Experiments(chances[back], tested[back], (log_odds - log_odds.T)[back])


def _responses(moments: "_Moments", terms: Terms, targets: Flags) -> Floats:
    """Weigh whether column j moved when column i was acted on, beside how it varies anyhow.

    If i causes j, then j follows by its slope, or moves by any amount: a drug may block its target
    without changing the target's level.
    """
    firsts = np.array([own[0] for own in terms.targets])
    rows, means = moments.rows[:, firsts], moments.means[:, firsts]
    covariance = np.tensordot(rows.max(axis=1), moments.covariances[:, firsts[:, None], firsts], 1)
    covariance = covariance / rows.max(axis=1).sum() + _LEAST_VARIANCE * np.eye(len(firsts))
    shifts, within = means - np.median(means, axis=0), covariance.diagonal()
    usual = np.square(np.median(np.abs(shifts), axis=0)) + within / np.maximum(rows, 1)
    found = np.zeros(covariance.shape)
    for c, i in np.argwhere(targets):
        scale, left = np.sqrt(usual[c]), shifts[c] - covariance[i] / within[i] * shifts[c, i]
        moved = t.pdf(left, 3, scale=scale) + t.pdf(shifts[c], 3, scale=np.sqrt(usual[c] + within))
        found[i] += np.log(moved / 2 / t.pdf(shifts[c], 3, scale=scale)) * ~targets[c]
    return found


def _lines(basis: Basis, codes: Ints) -> Floats:
    """Take a column's values or its normal scores, whichever is more normal within conditions."""
    lines = basis.winsorised.copy()
    for j, present in enumerate(basis.present):
        own, misfits = codes[present], []
        sizes = np.maximum(np.bincount(own), 1)
        for values in (lines[j, present], basis.functions[j, 0, present]):
            centred = values - (np.bincount(own, values) / sizes)[own]
            z = centred / np.sqrt(np.bincount(own, centred**2) / sizes + _LEAST_VARIANCE)[own]
            # Jarque and Bera's statistic.
            skew, kurtosis = (np.bincount(own, z**power) / sizes for power in (3, 4))
            misfits.append(sizes @ (skew**2 + (kurtosis - 3) ** 2 / 4) if len(own) else 0)
        if misfits[1] < misfits[0]:
            lines[j] = basis.functions[j, 0]
    return lines


class _Moments(NamedTuple):
    """For each condition, each term's rows and mean, and the terms' covariances."""

    rows: Floats
    means: Floats
    covariances: Floats

    @classmethod
    def of(cls, functions: Floats, present: Flags, codes: Ints, count: int) -> "_Moments":
        parts = []
        for code in range(count):
            values, known = functions[:, codes == code], 1.0 * present[:, codes == code]
            rows = known.sum(axis=1)
            means = values.sum(axis=1) / np.maximum(rows, 1)
            centred = (values - means[:, None]) * known
            covariance = centred @ centred.T / np.maximum(known @ known.T, 1)
            if not known.all():
                # Products over different rows need not form a covariance matrix.
                spreads, axes = np.linalg.eigh(covariance)
                covariance = (axes * np.abs(spreads)) @ axes.T
            parts.append((rows, means, covariance))
        return cls(*map(np.array, zip(*parts, strict=True)))


class _Score:
    """Twice a column's log-likelihood in all conditions, less the price of its terms."""

    def __init__(self, moments: _Moments, terms: Terms, targets: Flags) -> None:
        self._moments, self._terms, self._targets = moments, terms, targets
        self._price = _PRICE * float(np.log(moments.rows.max(axis=1).sum()))
        self._pooled = lru_cache(maxsize=4 * targets.shape[1])(self._pool)

    def family(self, child: int, candidates: int) -> Family:
        """Fit with a guess of where the column is acted on, and again if the fit says otherwise."""
        states = np.where(self._targets[:, child], _CUT, _SHIFTED)
        for _ in range(2):
            gram, rows = self._pooled(child, states.tobytes())
            family = regress(gram, self._terms, child, candidates, rows, self._price)
            found, score = self.states(child, family, states)
            if (found == states).all():
                break
            states = found
        return family._replace(score=round(score, 6))

    def states(self, child: int, family: Family, guess: Ints | None = None) -> tuple[Ints, float]:
        """Return how the column behaves in each condition, and its score then."""
        targets, is_target = self._terms.targets[child], self._targets[:, child]
        if guess is None:
            guess = np.where(is_target, _CUT, _SHIFTED)
        parents = np.concatenate([targets[:0], *(self._terms.blocks[b] for b in family.blocks)])
        gram, used = self._pooled(child, guess.tobytes())[0], np.r_[parents, targets]
        slopes = np.linalg.solve(gram[parents[:, None], parents], gram[parents[:, None], targets])
        errors = np.vstack([-slopes, np.eye(len(targets))])
        covariances = self._moments.covariances[:, used[:, None], used]
        rows, means = self._moments.rows[:, targets[0]], self._moments.means[:, used] @ errors
        left = ((covariances @ errors) * errors).sum(axis=1) + _LEAST_VARIANCE
        whole = covariances.diagonal(axis1=1, axis2=2)[:, len(parents) :] + _LEAST_VARIANCE

        costs = np.empty((3, len(rows)))
        extra = np.where(is_target, 0, 2 * self._price * len(targets))
        costs[_SHIFTED] = rows * (np.log(left) + 1).sum(axis=1) + extra
        costs[_CUT] = rows * (np.log(whole) + 1).sum(axis=1) + extra
        # Of the conditions that may be the plain one, take that which suits the others best.
        gaps = left + np.square(means - means[:, None])
        tried = rows * (np.log(left)[:, None] + gaps / left[:, None]).sum(axis=2)
        tried[:, is_target] = np.inf
        own = costs[_SHIFTED:].min(axis=0)
        plain = tried[np.minimum(tried, own).sum(axis=1).argmin()] <= own
        costs[_SHARED] = np.inf
        if (weights := rows * plain).any():
            squares = left + np.square(means - weights @ means / weights.sum())
            variance = weights @ squares / weights.sum()
            shared = rows * (np.log(variance) + squares / variance).sum(axis=1)
            costs[_SHARED] = np.where(is_target, np.inf, shared)
        costs[_SHARED, (rows == 0) & ~is_target] = 0
        price = (
            self._price
            * len(targets)
            * np.linalg.matrix_rank(gram[parents[:, None], parents], 4e-3)
            if len(parents)
            else 0
        )
        return costs.argmin(axis=0), float(-costs.min(axis=0).sum() - price)

    def _pool(self, child: int, states: bytes) -> tuple[Floats, float]:
        """Return the covariance from which the column's slopes are fitted, and its rows."""
        state = np.frombuffer(states, int)
        rows = self._moments.rows[:, self._terms.targets[child][0]] * (state != _CUT)
        shared, total = rows * (state == _SHARED), max(rows.sum(), 1)
        gaps = self._moments.means - shared @ self._moments.means / max(shared.sum(), 1)
        gram = np.tensordot(rows, self._moments.covariances, 1) + (shared * gaps.T) @ gaps
        return gram / total + _LEAST_VARIANCE * np.eye(len(gram)), float(total)
