"""Predicts a column from the covariates, each row by a model that was fitted without it.

The learner is an additive ridge regression with some products, in which the evidence sets each
block's penalty (MacKay, 1992). Boosted trees then take the steps that it leaves.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import expit, logit

from rcc.data.columns import Column, Kind
from rcc.preparation.prepare import MOST_LEVELS
from rcc.stats.projection import Projection
from rcc.stats.ranks import uniform_ranks
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Flags, Floats, Ints

# Above this many rows a split hardly matters, so one into halves is enough.
_MANY_ROWS = 20_000
_FOLDS, _SPLITS = 5, 3
# From here on, another split moves an estimate by well under a tenth of its standard error.
_ENOUGH_FOR_ONE_SPLIT = 2000
_ROUNDS = 7
# Bounds on a block's prior variance. Lines keep some, or many faint confounders would be lost.
_LEAST, _LEAST_FOR_LINES, _MOST = 1e-7, 1e-2, 1e3
# An estimate's bias is the product of two models' errors, so one of them is left rougher than
# would predict best. These and the sizes below were chosen on `benchmarks/effects.py`.
_UNDERSMOOTHING = 8
_MOST_CURVE_TERMS, _MOST_WAVES, _MOST_CURVE_CELLS = 300, 20, 8_000_000
_MOST_PRODUCTS, _MOST_INDICATORS = 14, 400
_DEGREE = 3
# In deviations: powers stop growing here, so that one far row cannot bend a curve.
_FAR = 4
_FEWEST_FOR_TREES, _LEAST_GAIN = 250, 0.015
_TREES = {"learning_rate": 0.2, "max_leaf_nodes": 8, "min_samples_leaf": 15}
_MOST_TREES, _BINS = 80, 128

# What a block is made of. A column and its own past share a name, and so a penalty.
Key = tuple[str, ...]


class Ridge(NamedTuple):
    """A fitted model, as a weighted least-squares problem. `aims` are on the link's scale.

    Its first `free` terms have no penalty. `variances` are those of the blocks after them.
    """

    terms: Floats
    aims: Floats
    weights: Floats
    gram: Floats
    free: int
    owners: Ints
    variances: Floats
    noise: float

    @property
    def penalised(self) -> Floats:
        penalties = np.r_[np.zeros(self.free), self.noise / self.variances[self.owners]]
        return np.asarray(self.gram + np.diag(penalties + 1e-8))

    def solved(self) -> Floats:
        moments = self.terms.T @ (self.weights * self.aims)
        return np.asarray(np.linalg.solve(self.penalised, moments))

    def held_out(self, folds: Ints, aims: Floats, skipped: int) -> Floats:
        """Predict each fold's `aims` from the others, leaving out the first `skipped` terms."""
        weighted = self.weights[:, None] * aims
        moments, whole, found = self.terms.T @ weighted, self.penalised, np.empty(aims.shape)
        for fold in range(folds.max() + 1):
            held = np.flatnonzero(folds == fold)
            terms = self.terms[held]
            gram = whole - _gram(terms, self.weights[held])
            coefficients = np.linalg.solve(gram, moments - terms.T @ weighted[held])
            coefficients[:skipped] = 0
            found[held] = terms @ coefficients
        return found


def fit_ridge(
    free: Floats,
    blocks: Sequence[Floats],
    target: Floats,
    weights: Floats,
    logistic: bool = False,
    least: Floats | float = _LEAST,
) -> Ridge:
    """`target` is standardised, or with `logistic` holds 0 and 1 and has a constant `free` term."""
    terms, first = np.hstack([free, *blocks]), free.shape[1]
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    start, gram = np.full(len(blocks), 0.05), np.empty(0) if logistic else _gram(terms, weights)
    fit = Ridge(terms, target, weights, gram, first, owners, start, 1.0)
    fitted = np.full(len(target), logit(np.clip(target.mean(), 1e-4, 1 - 1e-4)) if logistic else 0)
    rounds = _ROUNDS + 3 * logistic
    # Each logistic round costs a Gram matrix, so a long table's first rounds use a part of it.
    if logistic and len(target) > _MANY_ROWS:
        part = slice(_MANY_ROWS // 2)
        early = fit_ridge(
            free[part], [b[part] for b in blocks], target[part], weights[part], True, least
        )
        fit, fitted, rounds = fit._replace(variances=early.variances), terms @ early.solved(), 3
    for _ in range(rounds):
        if logistic:
            chances = np.clip(expit(fitted), 1e-5, 1 - 1e-5)
            slopes = np.maximum(chances * (1 - chances), np.abs(target - chances) / 10)
            aims, working = fitted + (target - chances) / slopes, weights * slopes
            fit = fit._replace(aims=aims, weights=working, gram=_gram(terms, working))
        inverse = np.linalg.inv(fit.penalised)
        coefficients = inverse @ (terms.T @ (fit.weights * fit.aims))
        fitted = terms @ coefficients
        # How far the data, and not the penalty, settles each coefficient.
        settled = np.clip((inverse * fit.gram).sum(axis=1), 1e-9, 1)
        sizes, counts = (
            np.bincount(owners, values[first:], len(blocks))
            for values in (coefficients**2, settled)
        )
        fit = fit._replace(variances=np.clip(sizes / (counts + 1e-12), least, _MOST))
        if not logistic:
            rest = max(np.count_nonzero(weights) - settled.sum(), 1)
            fit = fit._replace(noise=max(weights @ (target - fitted) ** 2 / rest, 1e-9))
    return fit


def _gram(terms: Floats, weights: Floats) -> Floats:
    """Rows without weight cost nothing, and the rest are copied a part at a time."""
    rows, gram = np.flatnonzero(weights), np.zeros((terms.shape[1],) * 2)
    for start in range(0, len(rows), _MANY_ROWS // 4):
        part = rows[start : start + _MANY_ROWS // 4]
        rooted = terms[part] * np.sqrt(weights[part])[:, None]
        gram += rooted.T @ rooted
    return gram


class Terms(NamedTuple):
    """`lines` has the value or the indicators of each of the `columns` that vary.

    `factors` has a few bounded terms for each, of which products are made.
    """

    columns: list[Column]
    lines: Floats
    factors: list[Floats]


def terms_of(columns: Sequence[Column], rows: int) -> Terms:
    varying, lines, factors = [], [np.empty((rows, 0))], []
    for column in columns:
        levels, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
        if len(levels) < 2:
            continue
        varying.append(column)
        if column.kind == Kind.CATEGORICAL or len(levels) == 2:
            flagged = (
                np.argsort(-counts, kind="stable")[1:_MOST_INDICATORS] if levels[2:].size else [1]
            )
            lines.append(_centred((codes[:, None] == flagged).astype(float)))
            factors.append(lines[-1])
        else:
            lines.append(unit_variance(column.values)[:, None])
            bounded, place = _placed(column.values)
            factors.append(
                np.hstack(
                    [bounded, _centred(legvander(2 * place - 1, _DEGREE)[:, 2:].astype(float))]
                )
            )
    return Terms(varying, np.hstack(lines), factors)


def _placed(values: Floats) -> tuple[Floats, Floats]:
    """Return the values with far ones pulled in, and their places from 0 to 1.

    A place lies between rank and value, so that a curve can bend in the crowd and in the tails.
    """
    bounded = _centred(np.clip(unit_variance(values), -_FAR, _FAR)[:, None])
    return bounded, (uniform_ranks(values) + (bounded[:, 0] - bounded.min()) / np.ptp(bounded)) / 2


def _curves(columns: Sequence[Column], rows: int) -> Iterator[tuple[Key, Floats]]:
    room = min(_MOST_CURVE_TERMS, _MOST_CURVE_CELLS / rows) / max(len(columns), 1)
    waves = int(np.clip(min(rows / 15, room), 2, _MOST_WAVES))
    for column in columns:
        if column.kind == Kind.NUMERIC and (levels := len(np.unique(column.values))) > 2:
            (bounded, place), orders = (
                _placed(column.values),
                np.arange(1, min(waves, levels - 1) + 1),
            )
            yield (column.name, "waves"), np.cos(np.pi * place[:, None] * orders) / orders**1.5
            yield (column.name, "powers"), _centred(np.hstack([bounded**2, bounded**3]))


def screening_terms(column: Column, bends: bool = True, beside: Sequence[Floats] = ()) -> Floats:
    """Return a few terms of a column that may have gaps. They serve checks, never estimates.

    A gap takes the mean. A category with many levels stands for its other rows' means of `beside`.
    """
    known = np.isfinite(column.values)
    if column.kind == Kind.CATEGORICAL and len(np.unique(column.values[known])) > MOST_LEVELS:
        _, codes, sizes = np.unique(column.values[known], return_inverse=True, return_counts=True)
        firsts = [terms[known, 0] for terms in beside]
        means = [
            (np.bincount(codes, v)[codes] - v) / np.maximum(sizes - 1, 1)[codes] for v in firsts
        ]
        found = np.column_stack([np.empty((known.sum(), 0)), *means])
    else:
        terms = terms_of([column[known]], int(known.sum()))
        bent = [factor[:, 1:] for factor in terms.factors if bends and column.kind == Kind.NUMERIC]
        found = np.hstack([terms.lines, *bent])
    whole = np.zeros((len(known), found.shape[1]))
    whole[known] = found
    return whole


def _telling_pairs(factors: list[Floats], errors: Floats) -> list[tuple[int, int]]:
    """Return the pairs of columns whose products clearly explain some of `errors`."""
    if len(factors) < 2:
        return []
    joined, errors = np.hstack([factor[:_MANY_ROWS] for factor in factors]), errors[:_MANY_ROWS]
    starts = np.cumsum([0, *(factor.shape[1] for factor in factors)])[:-1]
    scaled = joined * errors[:, None]
    z_squared = (scaled.T @ joined) ** 2 / ((scaled**2).T @ joined**2 + 1e-12)
    excess = np.add.reduceat(np.add.reduceat(z_squared - 1, starts), starts, axis=1)
    surprise = np.triu(np.maximum(excess - 8, z_squared[np.ix_(starts, starts)] - 2), 1)
    pairs = np.argwhere(surprise > 2 * np.log(len(factors)) + 2)
    best = pairs[np.argsort(-surprise[*pairs.T], kind="stable")[:_MOST_PRODUCTS]]
    return [(i, j) for i, j in best.tolist()]


def _centred(values: Floats) -> Floats:
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12))


class CrossFit:
    """Its predictions average over repeated splits, which keep clusters whole.

    `projection` is taken out of every term and target. With `exact`, it holds the `terms`' lines.
    What one target needed stays for the next, as in double selection (Belloni et al., 2014).
    """

    def __init__(
        self,
        terms: Terms,
        weights: Floats,
        clusters: Ints | None,
        projection: Projection,
        exact: bool,
    ) -> None:
        self._terms, self._weights, self._projection = terms, weights, projection
        lines = [(("lines",), terms.lines)] if terms.lines.size and not exact else []
        self._keys: list[Key] = []
        self._blocks: list[Floats] = []
        self._add(chain(lines, _curves(terms.columns, len(weights))))
        self._pairs: set[tuple[int, int]] = set()
        self._needed: dict[Key, float] = {}
        self._last: Ridge | None = None
        units = np.arange(len(weights)) if clusters is None else clusters
        folds, splits = (_FOLDS, _SPLITS) if len(weights) < _MANY_ROWS else (2, 1)
        splits = 1 if units.max() >= _ENOUGH_FOR_ONE_SPLIT else splits
        rng = np.random.default_rng(0)
        self._splits = [rng.permutation(units.max() + 1)[units] % folds for _ in range(splits)]

    def mean(self, target: Floats, among: Flags | None = None, rough: bool = False) -> Floats:
        """Predict every row, having learned from those `among`."""
        return self.beside(np.empty((len(target), 0)), target, among, rough)[1]

    def beside(
        self, causes: Floats, target: Floats, among: Flags | None = None, rough: bool = True
    ) -> tuple[Floats, Floats]:
        """Fit target = causes · slopes + g(covariates). Return the slopes, and g for each row."""
        weights = self._weights if among is None else self._weights * among
        centre = np.average(target, weights=weights)
        spread = np.sqrt(np.average((target - centre) ** 2, weights=weights)) or 1.0
        sizes = causes.std(axis=0) + 1e-300
        free = np.column_stack([causes / sizes, np.ones(len(target))])
        fit = self._fit(free, (target - centre) / spread, weights, logistic=False)
        if rough:
            fit = fit._replace(
                variances=_UNDERSMOOTHING * np.array([self._needed[key] for key in self._keys])
            )
        slopes = fit.solved()[: len(sizes)]
        self._last = fit = fit._replace(aims=fit.aims - free[:, :-1] @ slopes)
        predicted = self._unseen(fit, len(sizes))
        return slopes * spread / sizes, np.asarray(centre + spread * predicted)

    def propensity(self, flags: Flags) -> Floats:
        fit = self._fit(np.ones((len(flags), 1)), flags.astype(float), self._weights, logistic=True)
        return np.asarray(expit(self._unseen(fit, 0)))

    def alike(self, targets: Floats) -> Floats:
        """Predict each column of a matrix with the last fit's penalties, which costs little."""
        assert self._last is not None
        fit, causes = self._last, self._last.free - 1
        fit = fit._replace(terms=fit.terms[:, causes:], gram=fit.gram[causes:, causes:], free=1)
        return fit.held_out(self._splits[0], targets, 0)

    def _add(self, blocks: Iterable[tuple[Key, Floats]]) -> None:
        for key, block in blocks:
            if block.size:
                self._keys.append(key)
                self._blocks.append(self._projection(block))

    def _fit(self, free: Floats, target: Floats, weights: Floats, logistic: bool) -> Ridge:
        def fitted() -> Ridge:
            least = np.array(
                [_LEAST_FOR_LINES if key == ("lines",) else _LEAST for key in self._keys]
            )
            found = fit_ridge(free, self._blocks, target, weights, logistic, least)
            # Views of the fit's terms, so that a long table's blocks are held only once.
            ends = np.cumsum([free.shape[1], *(block.shape[1] for block in self._blocks)])
            self._blocks = np.hsplit(found.terms, ends)[1:-1]
            return found

        self._last = None
        fit = fitted()
        errors = (fit.aims - fit.terms @ fit.solved()) * fit.weights
        if pairs := self._new_pairs(errors):
            del fit
            self._add(block for two in pairs for block in self._products(*two))
            fit = fitted()
        # Log-odds vary about twice as much as a standardised column.
        for key, variance in zip(self._keys, fit.variances / (4 if logistic else 1), strict=True):
            self._needed[key] = max(self._needed.get(key, 0), variance)
        return fit

    def _new_pairs(self, errors: Floats) -> list[tuple[int, int]]:
        """A product that matters now also matters in the past, so its lagged like is added too."""
        names, found = [column.name for column in self._terms.columns], set()
        for i, j in _telling_pairs(self._terms.factors, errors):
            steps = range(-i, len(names) - j)
            found |= {
                (i + k, j + k)
                for k in steps
                if (names[i + k], names[j + k]) == (names[i], names[j])
            }
        found -= self._pairs
        self._pairs |= found
        return sorted(found)

    def _products(self, i: int, j: int) -> list[tuple[Key, Floats]]:
        first, second = (self._terms.factors[k][:, :_DEGREE] for k in (i, j))
        products = (first[:, :, None] * second[:, None]).reshape(len(first), -1)
        names = self._terms.columns[i].name, self._terms.columns[j].name
        return [((*names, "lines"), products[:, :1]), ((*names, "bends"), products[:, 1:])]

    def _unseen(self, fit: Ridge, skipped: int) -> Floats:
        if not self._blocks:
            return np.full(len(fit.aims), fit.solved()[skipped])
        aims = fit.aims[:, None]
        smooth = np.mean([fit.held_out(s, aims, skipped)[:, 0] for s in self._splits], axis=0)
        if np.count_nonzero(fit.weights) < _FEWEST_FOR_TREES:
            return np.asarray(smooth)
        steps = self._projection(self._boosted(fit.aims - smooth, smooth, fit.weights))
        weighted = fit.weights * steps
        share = weighted @ (fit.aims - smooth) / (weighted @ steps + 1e-12)
        return np.asarray(smooth + np.clip(share, 0, 1.2) * steps)

    def _boosted(self, errors: Floats, smooth: Floats, weights: Floats) -> Floats:
        """The first fold settles how many trees are worth growing, which is often none."""
        # scikit-learn's wheels bring their own OpenMP, which LightGBM's lack on macOS.
        from sklearn.ensemble import HistGradientBoostingRegressor

        folds, steps = self._splits[0], np.zeros(len(weights))
        # Where whole groups share a cause's value, a fold may have no row that is learned from.
        if len(np.unique(folds[weights > 0])) <= folds.max():
            return steps
        # Given the smooth prediction, trees can sharpen a step that it has blurred. They are handed
        # bins, since scikit-learn is slow to find weighted ones.
        columns = (*(column.values for column in self._terms.columns), smooth)
        inputs = np.column_stack([np.floor(_BINS * uniform_ranks(values)) for values in columns])
        trees = HistGradientBoostingRegressor(
            **_TREES, max_iter=_MOST_TREES, early_stopping=True, n_iter_no_change=4, random_state=0
        )
        for fold in range(folds.max() + 1):
            train, test = (rows & (weights > 0) for rows in (folds != fold, folds == fold))
            check = {
                "X_val": inputs[test],
                "y_val": errors[test],
                "sample_weight_val": weights[test],
            }
            trees.fit(inputs[train], errors[train], weights[train], **({} if fold else check))
            steps[folds == fold] = trees.predict(inputs[folds == fold])
            if not fold:
                losses = -trees.validation_score_
                if losses.min() > (1 - _LEAST_GAIN) * losses[0]:
                    return np.zeros(len(weights))
                trees.set_params(max_iter=int(losses.argmin()), early_stopping=False)
        return steps
