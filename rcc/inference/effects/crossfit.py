"""Predicts a column from those held fixed, each row by a model that was fitted without it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

from rcc.data.columns import Column, Kind, category_codes
from rcc.inference.effects.sampling import Sampling
from rcc.stats.ranks import uniform_ranks
from rcc.stats.scaling import unit_variance
from rcc.support.arrays import Flags, Floats, Ints

_ROUNDS = 7
# Bounds on a block's prior variance. Lines keep some, or many faint confounders would be lost.
_LEAST, _LEAST_FOR_LINES, _MOST = 1e-7, 1e-3, 1e3
_FREE = 1e-4
_MOST_CURVE_TERMS = 250
_MOST_CATEGORIES = 60
_MOST_PRODUCTS = 8
_DEGREE = 3
_FAR = 8  # deviations
_FEWEST_FOR_TREES = 250
_MOST_TREES = 150
_LEAST_GAIN = 0.015
_TREES = {
    "learning_rate": 0.12,
    "num_leaves": 8,
    "min_data_in_leaf": 15,
    "max_bin": 127,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class Smooth(NamedTuple):
    """A fitted model, as a weighted least-squares problem. `aims` are on the link's scale."""

    terms: Floats
    aims: Floats
    weights: Floats
    penalties: Floats
    gram: Floats
    coefficients: Floats

    @property
    def errors(self) -> Floats:
        return np.asarray(self.aims - self.terms @ self.coefficients)

    def by_fold(self, folds: Ints) -> Floats:
        """Return shape (rows, folds): every row's prediction by the fit that lacks each fold."""
        weighted = self.weights * self.aims
        moments, found = self.terms.T @ weighted, []
        for fold in range(folds.max() + 1):
            held = folds == fold
            part = self.terms[held]
            gram = self.gram - _gram(part, self.weights[held]) + np.diag(self.penalties)
            found.append(np.linalg.solve(gram, moments - part.T @ weighted[held]))
        return np.asarray(self.terms @ np.transpose(found))


def fit_smooth(
    free: Floats, blocks: list[Floats], target: Floats, used: Floats, logistic: bool
) -> Smooth:
    """The terms `free` are not penalised, and come first. `used` is 1 for the rows to fit to.

    `target` is standardised, or with `logistic` holds 0 and 1.
    """
    terms = np.hstack([free, *blocks])
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    least = np.r_[_LEAST_FOR_LINES, np.full(len(blocks) - 1, _LEAST)]
    variances, noise = np.full(len(blocks), 0.05), 1.0
    aims, weights, fitted = target, used, np.zeros(len(target))
    gram, first = _gram(terms, weights), free.shape[1]
    for _ in range(_ROUNDS + 2 * logistic):
        if logistic:
            chances = np.clip(expit(fitted), 1e-3, 1 - 1e-3)
            weights = used * chances * (1 - chances)
            aims = fitted + (target - chances) / (chances * (1 - chances))
            gram = _gram(terms, weights)
        penalties = np.r_[np.full(first, _FREE), noise / variances[owners]] + 1e-6
        inverse = cho_solve(cho_factor(gram + np.diag(penalties)), np.eye(len(gram)))
        coefficients = inverse @ (terms.T @ (weights * aims))
        fitted = terms @ coefficients
        # How far the data, and not the penalty, settles each coefficient.
        settled = np.clip(1 - penalties * inverse.diagonal(), 1e-9, 1)
        sizes, counts = (
            np.bincount(owners, values[first:], len(blocks))
            for values in (coefficients**2, settled)
        )
        variances = np.clip(sizes / (counts + 1e-12), least, _MOST)
        if not logistic:
            noise = max(used @ (aims - fitted) ** 2 / max(used.sum() - settled.sum(), 1), 1e-6)
    return Smooth(terms, aims, weights, penalties, gram, coefficients)


def _gram(terms: Floats, weights: Floats) -> Floats:
    rooted = terms * np.sqrt(weights)[:, None]
    return np.asarray(rooted.T @ rooted)


class Terms(NamedTuple):
    """The terms of a block share one penalty. The first block holds the lines and categories.

    `factors` has a few terms for each column, of which products are made where they are needed.
    """

    blocks: list[Floats]
    factors: list[Floats]


def terms_of(columns: Sequence[Column], rows: int) -> Terms:
    lines, blocks, factors = [np.empty((rows, 0))], [], []
    waves = int(np.clip(min(rows / 15, _MOST_CURVE_TERMS / max(len(columns), 1)), 3, 16))
    for column in columns:
        levels, codes, counts = np.unique(column.values, return_inverse=True, return_counts=True)
        if len(levels) < 2:
            continue
        if column.kind == Kind.CATEGORICAL and len(levels) > 2:
            commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
            flags = (codes[:, None] == commonest).astype(float)
            lines.append(flags)
            blocks.append(flags)
            factors.append(_centred(flags[:, :_DEGREE]))
            continue
        standard = _centred(np.clip(unit_variance(column.values), -_FAR, _FAR)[:, None])
        lines.append(standard)
        if len(levels) == 2:
            factors.append(standard)
            continue
        # Between ranks and values, so that a curve can bend both in the crowd and in the tails.
        place = (
            uniform_ranks(column.values) + (standard[:, 0] - standard.min()) / np.ptp(standard)
        ) / 2
        orders = np.arange(1, min(waves, len(levels) - 1) + 1)
        blocks.append(np.cos(np.pi * place[:, None] * orders) / orders**1.5)
        blocks.append(_centred(np.hstack([standard**2, standard**3])))
        bends = legvander(2 * place - 1, _DEGREE)[:, 2:]
        factors.append(np.hstack([standard, _centred(bends)]))
    return Terms([np.hstack(lines), *blocks], factors)


def telling_products(factors: list[Floats], errors: Floats) -> list[Floats]:
    """Return blocks for the pairs of columns whose products clearly explain some of `errors`."""
    if len(factors) < 2:
        return []
    joined = np.hstack(factors)
    starts = np.cumsum([0, *(factor.shape[1] for factor in factors)])[:-1]
    scaled = joined * errors[:, None]
    z_squared = (scaled.T @ joined) ** 2 / ((scaled**2).T @ joined**2 + 1e-12)
    excess = np.add.reduceat(np.add.reduceat(z_squared - 1, starts), starts, axis=1)
    surprise = np.triu(np.maximum(excess - 8, z_squared[np.ix_(starts, starts)] - 2), 1)
    pairs = np.argwhere(surprise > 2 * np.log(len(factors)) + 2)
    blocks = []
    for i, j in pairs[np.argsort(-surprise[*pairs.T], kind="stable")[:_MOST_PRODUCTS]]:
        products = (factors[i][:, :, None] * factors[j][:, None]).reshape(len(errors), -1)
        blocks += [products[:, :1], products[:, 1:]]
    return [block for block in blocks if block.size]


def _centred(values: Floats) -> Floats:
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12))


class CrossFit:
    """A smooth model does most of the work, and boosted trees take the steps that it leaves."""

    def __init__(self, covariates: Sequence[Column], sampling: Sampling) -> None:
        self._sampling, rows = sampling, len(sampling.folds)
        terms = terms_of(covariates, rows)
        self._blocks, self._factors = list(map(sampling.within, terms.blocks)), terms.factors
        # Trees need only the order, and their single precision would merge close values.
        self._inputs = np.transpose([category_codes(column.values) for column in covariates])

    def left_of(self, values: Floats, trees: bool = True) -> Floats:
        """Return what neither the design nor the covariates explain."""
        values = self._sampling.within(values)
        return np.asarray(values - self.mean(values, trees=trees))

    def mean(self, values: Floats, among: Flags | None = None, trees: bool = True) -> Floats:
        """Predict every row, having learned from those `among`."""
        used = np.ones(len(values), bool) if among is None else among
        centre, spread = values[used].mean(), values[used].std()
        if not (self._factors and spread):
            return np.full(len(values), centre)
        smooth = self._fit((values - centre) / spread, used)
        return np.asarray(centre + spread * self._unseen(smooth, trees))

    def chance(self, flags: Flags) -> Floats:
        if not self._factors:
            return np.full(len(flags), flags.mean())
        smooth = self._fit(flags.astype(float), np.ones(len(flags), bool), logistic=True)
        return np.asarray(expit(self._unseen(smooth, True)))

    def first_slopes(self, causes: Floats, outcome: Floats) -> Floats:
        """Return the slopes of `causes` in one smooth model of everything, as a first guess."""
        causes, outcome = map(self._sampling.within, (causes, outcome))
        spreads, spread = causes.std(axis=0) + 1e-300, outcome.std() + 1e-300
        free = (causes - causes.mean(axis=0)) / spreads
        smooth = self._fit(outcome / spread, np.ones(len(outcome), bool), free=free)
        return np.asarray(smooth.coefficients[1 : 1 + len(spreads)] * spread / spreads)

    def _fit(
        self, target: Floats, used: Flags, logistic: bool = False, free: Floats | None = None
    ) -> Smooth:
        free = np.column_stack([np.ones(len(target)), *([] if free is None else [free])])
        smooth = fit_smooth(free, self._blocks, target, used.astype(float), logistic)
        if products := telling_products(self._factors, smooth.errors * smooth.weights):
            blocks = [*self._blocks, *map(self._sampling.within, products)]
            smooth = fit_smooth(free, blocks, target, used.astype(float), logistic)
        return smooth

    def _unseen(self, smooth: Smooth, trees: bool) -> Floats:
        folds = self._sampling.folds
        by_fold = smooth.by_fold(folds)
        unseen = by_fold[np.arange(len(folds)), folds]
        if not trees or np.count_nonzero(smooth.weights) < _FEWEST_FOR_TREES:
            return np.asarray(unseen)
        steps = self._sampling.within(self._boosted(smooth.aims, by_fold, smooth.weights))
        weighted = smooth.weights * steps
        share = weighted @ (smooth.aims - unseen) / (weighted @ steps + 1e-12)
        return np.asarray(unseen + np.clip(share, 0, 1.2) * steps)

    def _boosted(self, aims: Floats, by_fold: Floats, weights: Floats) -> Floats:
        """The first fold settles how many trees are worth growing, which is often none."""
        import lightgbm

        folds, steps, count = self._sampling.folds, np.zeros(len(weights)), _MOST_TREES
        # Where whole groups share a cause's value, a fold may have no row that is learned from.
        filled = np.unique(folds[weights > 0])
        if len(filled) < 2:
            return steps
        for fold in np.roll(np.arange(by_fold.shape[1]), -filled[0]):
            smooth = by_fold[:, fold]
            held, left = folds == fold, aims - smooth
            # Given the smooth prediction, trees can sharpen a step that it has blurred.
            inputs = np.column_stack([self._inputs, smooth])
            train, test = (rows & (weights > 0) for rows in (~held, held))
            data = lightgbm.Dataset(inputs[train], left[train], weight=weights[train])
            if fold == filled[0]:
                check = data.create_valid(inputs[test], left[test], weights[test])
                stop = lightgbm.early_stopping(10, verbose=False)
                trees = lightgbm.train(_TREES, data, count, [check], callbacks=[stop])
                before = np.average(left[test] ** 2, weights=weights[test])
                if trees.best_score["valid_0"]["l2"] > (1 - _LEAST_GAIN) * before:
                    break
                count = trees.best_iteration
            else:
                trees = lightgbm.train(_TREES, data, count)
            steps[held] = trees.predict(inputs[held], num_threads=1)
        return steps
