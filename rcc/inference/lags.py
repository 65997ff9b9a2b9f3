"""Judges by their lags which series drive which: for a table's columns, and for one pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from rcc.data.columns import Column, Kind
from rcc.data.timeline import FEWEST_MOMENTS, Moments, in_order
from rcc.diagnostics import Code, Diagnostic
from rcc.errors import InputError
from rcc.models.features.lag import Description, scaled, softened
from rcc.models.lag import LagModel
from rcc.stats.leakage import leaks, log_bayes_factors, strongest_paths
from rcc.stats.seasonality import NOTHING, Background, seasons, standardised
from rcc.support.arrays import Flags, Floats, Ints

_RIDGE = 1e-7
_MOST_TERMS = 40
_ROWS_A_TERM = 8
# A term with less of its variance left is a copy of the chosen ones.
_LEAST_NEW = 1e-5
MOST_COLUMNS = 200
_FEWEST_CHANGES = 4
# Columns times lags, which bounds the cost.
_MOST_LAGGED = 300
_LINE, _SQUARE = 0, 1
_PRIOR_ODDS, SAME_STEP_ODDS = 0.08, 0.15
_ROWS_A_COLUMN = 5
_SQUARE_PRIOR = 0.15
_CLEAR_SIGN = 9
_EVEN_ODDS = (0.25, 0.25, 0.25, 0.25)
_LEAST_UNPREDICTED = 1e-3
# As `evidence` counts them, normal scores of 6.
_CLEAR_EVIDENCE = float(np.arcsinh(6 / 3))
_CLEAR_SHARE = 0.2
_BOTH_WAYS = Code.FEEDBACK.of(
    detail="each helps to predict the other. There may be feedback, a hidden common cause, or "
    "noise in measuring the cause. A direction names only the stronger side."
)


class Regression(NamedTuple):
    """`gram` holds the products, over `rows` rows, of centred terms; one is the outcome."""

    gram: Floats
    outcome: int
    rows: int

    def weights(self, chosen: list[int]) -> Floats:
        return np.asarray(self._inverse(chosen) @ self.gram[chosen, self.outcome])

    def scores(self, chosen: list[int]) -> Floats:
        """Return the signed root of the chi-squared that each term would add to the chosen."""
        across = self.gram[chosen]
        fitted = self._inverse(chosen) @ across
        variances = np.diag(self.gram) - (across * fitted).sum(axis=0)
        products = self.gram[self.outcome] - across[:, self.outcome] @ fitted
        floor = _LEAST_NEW * self.rows
        scales = np.maximum(variances, floor) * max(variances[self.outcome], floor)
        shares = np.minimum(np.square(products) / scales, 1 - 1e-9) * (variances > floor)
        return np.asarray(np.sign(products) * np.sqrt(self._freedom(chosen) * -np.log1p(-shares)))

    def select(self, kept: list[int], allowed: Flags) -> list[int]:
        """Add the best term while it pays, then drop those that later ones made needless."""
        price, chosen = np.log(self.rows) + 4, list(kept)
        while len(chosen) < min(_MOST_TERMS, len(kept) + self.rows // _ROWS_A_TERM):
            gains = np.square(self.scores(chosen)) * allowed
            if gains.max() < price:
                break
            chosen.append(int(gains.argmax()))
        while len(chosen) > len(kept):
            weights = self.weights(chosen)
            left = self.gram[self.outcome, self.outcome] - weights @ self.gram[chosen, self.outcome]
            growth = np.square(weights) / np.diag(self._inverse(chosen))
            growth /= max(left, _LEAST_NEW * self.rows)
            losses = self._freedom(chosen) * np.log1p(growth[len(kept) :])
            if losses.min() >= price:
                break
            del chosen[len(kept) + int(losses.argmin())]
        return chosen

    def _freedom(self, chosen: list[int]) -> int:
        return max(self.rows - len(chosen) - 1, 1)

    def _inverse(self, chosen: list[int]) -> Floats:
        ridge = _RIDGE * self.rows * np.eye(len(chosen))
        return np.asarray(np.linalg.inv(self.gram[np.ix_(chosen, chosen)] + ridge))


class TimedTable(NamedTuple):
    """Each array has shape (columns, columns), with the cause first.

    Attributes
    ----------
    innovations : what trends, seasons, groups and the pasts of all columns leave of each column.
    probabilities : that one's past drives the other, given the pasts of the remaining columns.
    lags : in steps; 0 where the probability is below a half.
    signs : 1 or -1; 0 where the link goes both up and down, or the probability is below a half.
    plain : the largest z-score of one's past, given only the other's own.
    same_step : three such: the innovations' partial and plain z-scores, and their leaks.
    step : one step, in the units of the time.
    """

    innovations: list[Column]
    probabilities: Floats
    lags: Ints
    signs: Ints
    plain: Floats
    same_step: Floats
    step: float
    diagnostics: tuple[Diagnostic, ...]


class _Terms(NamedTuple):
    """The regressors, shape (terms, predicted moments), and what each one is."""

    values: Floats
    columns: Ints
    lags: Ints
    shapes: Ints


def timed_table(
    model: LagModel, columns: Sequence[Column], time: Floats, group: Floats | None = None
) -> TimedTable:
    """Find the delayed links of a table, and what they leave for a search of same-moment ones.

    The arguments are those of `judge_timed`. The model only sets how far back to look: the
    probabilities are Bayes factors of regressions. A column that lags cannot judge gets no link and
    a warning. Too few moments raise `InputError`.
    """
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(f"Lags take 1 to {MOST_COLUMNS} columns, not {len(columns):,}.")
    coded = {number for number, column in enumerate(columns) if _many_categories(column)}
    moments = in_order([c.values for c in columns], time, group, complete=False, coded=coded)
    if shortage := moments.shortage():
        raise InputError(shortage.message)
    remainders, reasons = _remainders(columns, moments)
    usable = np.array([reason is None for reason in reasons])
    most = min(model.featurizer_.most_lags_, _MOST_LAGGED // len(columns))
    past = moments.past(moments.depth(most))
    terms = _terms(_carried_forward(remainders, moments), past, usable)
    gram = terms.values @ terms.values.T
    squares = np.square(terms.values)
    memory = np.zeros(len(columns))
    now, before = (terms.values[(terms.lags == lag) & (terms.shapes == _LINE)] for lag in (0, 1))
    memory[usable] = (now * before).mean(axis=1).clip(0, 1)

    probabilities = np.zeros((len(columns), len(columns)))
    lags, signs = np.zeros((2, *probabilities.shape), int)
    innovations = [
        _passed_on(column, values, moments)
        for column, values in zip(columns, moments.values.T, strict=True)
    ]
    partial, plain = np.zeros((2, len(columns), len(terms.values)))
    for target in np.flatnonzero(usable).tolist():
        known = np.isfinite(remainders[target, past[:2]]).all(axis=0)
        gaps = terms.values[:, ~known]
        outcome = np.flatnonzero((terms.columns == target) & (terms.lags == 0))[0]
        regression = Regression(gram - gaps @ gaps.T, outcome, int(known.sum()))
        innovation, *scores = _scores(regression, terms, target)
        innovations[target] = Column(columns[target].name, np.where(known, innovation, np.nan))
        # Bursts that columns share, and slow series, make chance coincidences larger.
        energy = np.square(innovation) * known
        bursts = squares @ energy / (np.diag(regression.gram) * energy[known].mean() + NOTHING)
        slowness = 1 + np.square(memory[target] * memory[terms.columns])
        partial[target], plain[target] = scores / np.sqrt(np.maximum(bursts, 1) * slowness)
    rows, pairs = past.shape[1], np.outer(usable, usable) & ~np.eye(len(columns), dtype=bool)
    strongest, clearest = np.zeros((2, len(columns), len(columns)))
    for source in np.flatnonzero(usable).tolist():
        own = (terms.columns == source) & (terms.lags > 0)
        strongest[source], clearest[source] = (
            np.abs(z[:, own]).max(axis=1) for z in (partial, plain)
        )
    together, alone = _z_scores(innovations, usable)
    paths = strongest_paths(np.hypot(together, np.maximum(strongest, strongest.T)), rows)
    same_step = np.array(
        [together, alone, leaks(together, alone, paths, np.triu(pairs), rows, SAME_STEP_ODDS)]
    )
    # What leaks within a step does so across steps too.
    factors = log_bayes_factors(partial, same_step[2][terms.columns].T, rows)
    for source, target in np.argwhere(pairs):
        link = _link(partial[target], factors[target], terms, source)
        probabilities[source, target], lags[source, target], signs[source, target] = link
    unused = [Code.NO_DELAYED_LINK.of(*one.columns, detail=one.message) for one in reasons if one]
    diagnostics = (*moments.diagnostics, *unused)
    return TimedTable(
        innovations, probabilities, lags, signs, clearest, same_step, moments.step, diagnostics
    )


def _z_scores(innovations: Sequence[Column], usable: Flags) -> tuple[Floats, Floats]:
    """Return Fisher's z of each correlation, given all other columns and alone."""
    values = np.nan_to_num([column.values for column in innovations]) * usable[:, None]
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-300
    width, rows = values.shape
    plain = partial = values @ values.T
    if rows > _ROWS_A_COLUMN * width:
        precision = np.linalg.inv(plain + 1e-4 * np.eye(width))
        partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    scale = np.sqrt(rows) * ~np.eye(width, dtype=bool)
    together, alone = (scale * np.arctanh(r.clip(-0.9999, 0.9999)) for r in (partial, plain))
    return together, alone


def unfit(column: Column, values: Floats, moments: Moments) -> Diagnostic | None:
    """Say why lags cannot judge a column, if so. `values` are its values at the moments."""
    if _many_categories(column):
        return Code.TOO_MANY_CATEGORIES.of(
            column.name, detail=f"{column.name!r} has over two, and lags need an order."
        )
    known = moments.follows[1:] & np.isfinite(values[1:]) & np.isfinite(values[:-1])
    if known.sum() < FEWEST_MOMENTS:
        return Code.TOO_LITTLE_DATA.of(
            column.name,
            detail=f"{column.name!r} has {known.sum()} values one step after another, "
            f"and an answer needs {FEWEST_MOMENTS}.",
        )
    if (changes := (values[1:] != values[:-1])[known].sum()) < _FEWEST_CHANGES:
        return Code.TOO_FEW_CHANGES.of(
            column.name,
            detail=f"{column.name!r} changes at {changes} of its steps, "
            f"and an answer needs {_FEWEST_CHANGES}.",
        )
    return None


def _many_categories(column: Column) -> bool:
    values = np.asarray(column.values)
    return column.kind == Kind.CATEGORICAL and len(np.unique(values[np.isfinite(values)])) > 2


def _passed_on(column: Column, values: Floats, moments: Moments) -> Column:
    """Stand in for the innovation of a column that has none. Only categories keep their values."""
    values = values[moments.follows]
    if _many_categories(column):
        return Column(column.name, values, column.kind)
    return Column(column.name, values * 0)


def _remainders(
    columns: Sequence[Column], moments: Moments
) -> tuple[Floats, list[Diagnostic | None]]:
    """Return shape (columns, moments) without the background, and why any column is left out."""
    frequencies = seasons(moments)
    whole = Background(moments.clock, moments.groups, frequencies)
    remainders, reasons = np.full(moments.values.T.shape, np.nan), []
    for remainder, column, values in zip(remainders, columns, moments.values.T, strict=True):
        if not (reason := unfit(column, values, moments)):
            known, background = np.isfinite(values), whole
            if not known.all():
                background = Background(moments.clock[known], moments.groups[known], frequencies)
            left = background.removed(standardised(values[known])[:, None])[:, 0]
            remainder[known] = scaled(left)
            if left.std() < NOTHING:
                reason = Code.FOLLOWS_THE_CLOCK.of(
                    column.name, detail=f"the time and the group fix {column.name!r}."
                )
        reasons.append(reason)
    return remainders, reasons


def _carried_forward(remainders: Floats, moments: Moments) -> Floats:
    """Fill each gap with its group's last known value, or with zero before the first."""
    anchors = np.isfinite(remainders) | (moments.skips == 0)
    last = np.maximum.accumulate(anchors * np.arange(anchors.shape[1]), axis=1)
    return np.nan_to_num(np.take_along_axis(remainders, last, axis=1))


def _terms(filled: Floats, past: Ints, usable: Flags) -> _Terms:
    curves = np.stack([filled, np.square(softened(filled))], axis=1)[usable]
    values = scaled(curves[:, :, past].reshape(-1, past.shape[1]))
    labels = np.meshgrid(np.flatnonzero(usable), (_LINE, _SQUARE), range(len(past)), indexing="ij")
    columns, shapes, lags = (label.ravel() for label in labels)
    return _Terms(values, columns, lags, shapes)


def _scores(regression: Regression, terms: _Terms, target: int) -> tuple[Floats, Floats, Floats]:
    """Return the target's innovation, and each term's z-score with and without the others."""
    own, earlier = terms.columns == target, terms.lags > 0
    kept = np.flatnonzero(own & earlier & (terms.lags <= 2) & (terms.shapes == _LINE)).tolist()
    from_past = regression.select(kept, earlier)
    innovation = terms.values[regression.outcome] - (
        regression.weights(from_past) @ terms.values[from_past]
    )
    # The past of a same-moment cause predicts too, but only until its present is known. Knowing
    # the present of an effect makes false links in turn, so a link must show both ways.
    from_present = regression.select(kept, earlier | ~own)
    both = np.zeros((2, len(own)))
    for scores, chosen in zip(both, (from_past, from_present), strict=True):
        scores[:] = regression.scores(chosen)
        for source in set(terms.columns[chosen]) - {target}:
            its_past = (terms.columns == source) & earlier
            scores[its_past] = regression.scores([t for t in chosen if not its_past[t]])[its_past]
    partial = np.abs(both).min(axis=0) * np.sign(both[0]) * (both[0] * both[1] > 0)
    return innovation, partial, regression.scores(regression.select(kept, earlier & own))


def _link(scores: Floats, factors: Floats, terms: _Terms, source: int) -> tuple[float, int, int]:
    """Average the log Bayes `factors` of a source's terms, with short lags the likelier."""
    own = (terms.columns == source) & (terms.lags > 0)
    scores, lags, shapes = scores[own], terms.lags[own], terms.shapes[own]
    prior = np.where(shapes == _SQUARE, _SQUARE_PRIOR, 1) / lags
    factors = np.log(prior / prior.sum()) + factors[own]
    probability = float(expit(logsumexp(factors) + np.log(_PRIOR_ODDS)))
    if probability < 0.5:
        return probability, 0, 0
    lag = int(lags[factors.argmax()])
    line, square = scores[lags == lag]
    is_clear = line**2 > max(_CLEAR_SIGN, square**2 / 2)
    return probability, lag, int(np.sign(line)) if is_clear else 0


class Timed(NamedTuple):
    """What two series say of each other.

    Attributes
    ----------
    probabilities : of forward, backward, confounded and independent.
    lag : the steps by which the likelier cause leads; 0 within one step, and None with no link.
    step : one step, in the units of the time.
    rows : the moments used.
    doubt : why no relation may be claimed, whatever its probability.
    """

    probabilities: tuple[float, float, float, float]
    lag: int | None
    step: float
    rows: int
    doubt: Diagnostic | None
    diagnostics: tuple[Diagnostic, ...]


def judge_timed(
    model: LagModel, x: Column, y: Column, time: Floats, group: Floats | None = None
) -> Timed:
    """Judge whether x drives y, from their lags and from the scatter of their innovations.

    They hold numbers or two categories, with NaN for a gap. `time` has any unit and order, and
    `group` codes each row's subject or site. Unequal lengths or a fixed time are an `InputError`.
    """
    moments = in_order([x.values, y.values], time, group, complete=True)
    blank = Timed(_EVEN_ODDS, None, moments.step, len(moments.clock), None, moments.diagnostics)
    if doubt := moments.shortage() or _unfit_pair((x, y), moments):
        return blank._replace(doubt=doubt)
    description = model.featurizer_.describe(moments)
    if doubt := _nothing_new((x, y), description):
        return blank._replace(doubt=doubt)
    forward, backward, confounded, independent = model.weigh(description).tolist()
    timed = blank._replace(probabilities=(forward, backward, confounded, independent))
    if independent > max(forward, backward, confounded):
        if any(side["curve_best_evidence"] > _CLEAR_EVIDENCE for side in description.sides):
            doubt = Code.FAINT_LINK.of(
                detail="one series helps to predict the other, but too weakly to say more."
            )
        return timed._replace(doubt=doubt)
    leads = zip((forward, backward), description.lags, strict=True)
    lag = min(lag for chance, lag in leads if chance == max(forward, backward))
    if all(
        side["line_best_evidence"] > _CLEAR_EVIDENCE and side["line_best_share"] > _CLEAR_SHARE
        for side in description.sides
    ):
        timed = timed._replace(diagnostics=(*timed.diagnostics, _BOTH_WAYS))
    return timed._replace(lag=lag)


def _unfit_pair(columns: tuple[Column, Column], moments: Moments) -> Diagnostic | None:
    for column, values in zip(columns, moments.values.T, strict=True):
        if reason := unfit(column, values, moments):
            return reason
    return None


def _nothing_new(columns: tuple[Column, Column], description: Description) -> Diagnostic | None:
    for column, series in zip(columns, description.series, strict=True):
        if series.remainder < NOTHING or series.unpredicted < _LEAST_UNPREDICTED:
            return Code.FOLLOWS_THE_CLOCK.of(
                column.name,
                detail=f"the time, the group and its own past fix {column.name!r}, "
                "so nothing is left to compare.",
            )
    x, y = (series.shapes[0, 0] for series in description.series)
    if abs(x @ y) / len(x) > 1 - NOTHING:
        return Code.IDENTICAL_COLUMNS.of(
            detail="each is a copy of the other, up to units, trends and seasons."
        )
    return None
