"""Turns a learner's probabilities into verdicts, and declines where they cannot be trusted."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rcc.data.columns import Kind
from rcc.data.corpus import coarse_columns
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, Relation
from rcc.data.shards.pairs import read_corpus
from rcc.data.shards.store import shards
from rcc.diagnostics import Code, Diagnostic
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD, shortfall
from rcc.inference.pairs.verdict import Verdict
from rcc.models.classifiers.promise import PROMISE
from rcc.models.classifiers.real_blend import RealBlend
from rcc.models.features.base import Featurizer
from rcc.models.features.kernel_mean.fourier import standardised
from rcc.models.learner import Learner
from rcc.preparation.derived import is_banded
from rcc.preparation.prepare import prepare_pair
from rcc.preparation.prepared import Context
from rcc.preparation.rows import EffectiveSize, too_few_independent
from rcc.stats.dependence import link_p_value
from rcc.stats.normal import normality_p_value
from rcc.support.estimators import check_fitted
from rcc.support.jobs import run_jobs

_ROWS_A_CATEGORY = 3
_MOST_CATEGORIES = 200
# Enough rows show any real data to be non-Gaussian, by margins too small to orient it.
_MOST_ROWS_TESTED = 2000
FEWEST_ROWS = 30
_DOUBTED_LINK = 0.01
WEAK_SIGNIFICANCE = 0.02
_CLEAR_SIGNIFICANCE = 0.005
# With fewer independent rows than this, the log-odds of direction shrink as their root does.
_AMPLE_ROWS = 100
Chances = dict[Relation, float]


def crowded_column(pair: Pair) -> str | None:
    """Return the name of a categorical column with too many categories to learn from."""
    for name, kind, values in zip(pair.names, pair.kinds, pair, strict=True):
        limit = min(pair.rows / _ROWS_A_CATEGORY, _MOST_CATEGORIES)
        if kind == Kind.CATEGORICAL and len(np.unique(values)) > limit:
            return name
    return None


def are_copies(pair: Pair) -> bool:
    """Tell whether each column is the other in other units, or under other names."""
    if Kind.CATEGORICAL in pair.kinds:
        a, b = (np.unique(values, return_inverse=True)[1] for values in (pair[0], pair[1]))
        return bool(a.max() == b.max() == len(np.unique(a * (b.max() + 1) + b)) - 1)
    x, y = standardised(pair.values).T
    correlation = x @ y / pair.rows
    if abs(correlation) < 1 - 1e-9:
        return False
    # One far outlier that both share would also make the correlation perfect.
    spread = np.median(np.abs(x - np.median(x)))
    gaps = np.sign(correlation) * y - x
    return bool(np.median(np.abs(gaps - np.median(gaps))) <= 1e-3 * spread + 1e-14)


def looks_linear_gaussian(pair: Pair) -> bool:
    """Test the nine joint cumulants of orders three and four, which are zero for a Gaussian."""
    if Kind.CATEGORICAL in pair.kinds:
        return False
    return normality_p_value(pair[0], pair[1], _MOST_ROWS_TESTED) > 0.01


def banded_column(pair: Pair) -> tuple[str, str] | None:
    """Return the name of a column that only applies thresholds to the other, and that other's."""
    for side in (0, 1):
        if pair.kinds[1 - side] == Kind.NUMERIC and is_banded(pair[side], pair[1 - side]):
            return pair.names[side], pair.names[1 - side]
    return None


def judge(
    model: Learner,
    pairs: Pairs,
    threshold: float | None = None,
    contexts: Sequence[Context] | None = None,
    numeric: Collection[str] = (),
) -> list[Verdict]:
    """Return a verdict for each pair. A relation is claimed once it reaches `threshold`.

    By default, a direction needs what keeps the model's promise. Pairs that come with `contexts`
    have been prepared already.
    """
    check_threshold(threshold)
    check_fitted(model, "classifier_")
    # A plugin's featurizer may be any transformer.
    columns = (
        model.featurizer_.pair_columns() if isinstance(model.featurizer_, Featurizer) else None
    )
    if contexts is None:
        prepared = [prepare_pair(pair, numeric) for pair in pairs]
    else:
        prepared = list(zip(pairs, contexts, strict=True))
    defects = [pair.defect() or _misfit(pair, columns) for pair, _ in prepared]
    usable = Pairs(
        context.distinct(pair)
        for (pair, context), defect in zip(prepared, defects, strict=True)
        if not defect
    )
    evidence = model.weigh(usable)
    answers = zip(usable, evidence.probabilities.tolist(), *evidence[1:], strict=True)
    verdicts = []
    for (pair, context), defect in zip(prepared, defects, strict=True):
        blank = blank_verdict(pair, model.info_["name"], context.diagnostics)
        if defect is not None:
            verdicts.append(replace(blank, reason=defect))
        else:
            verdicts.append(_verdict(model, blank, context, threshold, *next(answers)))
    return verdicts


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability from 0 to 1, not {threshold}.")


def blank_verdict(pair: Pair, model: str, found: tuple[Diagnostic, ...] = ()) -> Verdict:
    x, y = pair.names[:2]
    if pair.dropped_rows:
        found = (*found, Code.INCOMPLETE_ROWS.of(x, y, rows=pair.dropped_rows))
    return Verdict(pair.id, x, y, pair.rows, pair.dropped_rows, model=model, diagnostics=found)


def concluded(
    blank: Verdict, known: Chances, doubt: Diagnostic | None, context: Context, threshold: float
) -> Verdict:
    """Claim the likeliest relation, unless something speaks against it."""
    if context.known_order:
        allowed, ruled_out = RELATIONS[:2][:: context.known_order]
        way = "the other way" if known[ruled_out] > known[allowed] else "that way too"
        detail = f"the data alone leans {way}."
        blank = blank.adding(Code.DIRECTION_FROM_TIERS.of(blank.x, blank.y, detail=detail))
        known = known | {allowed: known[allowed] + known[ruled_out], ruled_out: 0.0}
    likeliest = max(known, key=known.__getitem__)
    barred = dict(zip(RELATIONS, context.not_causes, strict=False)).get(likeliest)
    doubt = context.doubt or doubt or barred or _weakness(blank, known, threshold)
    return replace(
        blank,
        score=known[Relation.FORWARD] - known[Relation.BACKWARD],
        p_forward=known.get(Relation.FORWARD),
        p_backward=known.get(Relation.BACKWARD),
        p_confounded=known.get(Relation.CONFOUNDED),
        p_independent=known.get(Relation.INDEPENDENT),
        verdict="undecided" if doubt else str(likeliest),
        reason=doubt.message if doubt else None,
        doubt=doubt,
    )


def _verdict(
    model: Learner,
    blank: Verdict,
    context: Context,
    threshold: float | None,
    pair: Pair,
    probabilities: list[float],
    unfamiliar: bool,
    by_shapes: bool,
) -> Verdict:
    known = {r: p for r, p in zip(RELATIONS, probabilities, strict=True) if r in model.relations_}
    pair = _without_context(pair)
    size = context.effective_size(pair)
    rows = pair.rows if size is None else min(size.rows, pair.rows)
    if rows < pair.rows:
        known = _tempered(known, pair, rows)
    doubt = _thinness(pair, blank.rows, size) or _doubt(pair, known, rows, unfamiliar)
    if threshold is None:
        threshold, unpromised = _promised(model, pair, known, context)
        doubt = doubt or unpromised
    verdict = concluded(blank, known, doubt, context, threshold * model.gives_probabilities)

    found = []
    if not model.gives_probabilities:
        found.append(Code.UNCALIBRATED.of())
        verdict = replace(verdict, p_forward=None, p_backward=None)
    if size is not None and pair.rows >= FEWEST_ROWS:
        found.append(size.cause)
    if pair.rows < blank.rows:
        found.append(Code.REPEATED_ROWS.of(rows=pair.rows))
    is_direction = verdict.verdict in (Relation.FORWARD, Relation.BACKWARD)
    if by_shapes and is_direction and not context.known_order:
        found.append(Code.RESTS_ON_SHAPES.of(*pair.names))
    return replace(verdict.adding(*found), unfamiliar=bool(unfamiliar), effective_rows=rows)


def ranked(verdicts: list[Verdict]) -> list[Verdict]:
    """Put claimed directions first, and within each part the largest scores."""
    return sorted(
        verdicts, key=lambda v: (v.verdict not in ("forward", "backward"), -abs(v.score or 0))
    )


def _misfit(pair: Pair, columns: int | None) -> str | None:
    found = pair.values.shape[1]
    if columns in (None, found):
        return None
    advice = "Leave out the third." if found == 3 else "Add the context column."
    return f"Wrong shape: it has {found} columns, and this model takes {columns}. {advice}"


def _without_context(pair: Pair) -> Pair:
    if len(pair.names) == 2:
        return pair
    return replace(pair, values=pair.values[:, :2], names=pair.names[:2], kinds=pair.kinds[:2])


def _tempered(known: Chances, pair: Pair, rows: int) -> Chances:
    """Make a model's answer no surer than `rows` independent rows allow."""
    forward, backward = known[Relation.FORWARD], known[Relation.BACKWARD]
    power = min(rows / _AMPLE_ROWS, 1) ** 0.5
    scale = (forward + backward) / (forward**power + backward**power or 1)
    known = known | {
        Relation.FORWARD: scale * forward**power,
        Relation.BACKWARD: scale * backward**power,
    }
    # The least odds of no link that a p-value allows (Sellke, Bayarri and Berger, 2001).
    p_value = min(max(link_p_value(pair, rows / pair.rows), 1e-12), 1 / math.e)
    odds = -math.e * p_value * math.log(p_value)
    # Rounded, since the sums of a pair and of its mirror image differ in their last bits.
    least, before = round(odds / (1 + odds), 6), known.get(Relation.INDEPENDENT, 1)
    if least <= before:
        return known
    return {r: p * (1 - least) / (1 - before) for r, p in known.items()} | {
        Relation.INDEPENDENT: least
    }


def _thinness(pair: Pair, given_rows: int, size: EffectiveSize | None) -> Diagnostic | None:
    if pair.rows < FEWEST_ROWS:
        kind = "complete" if pair.rows == given_rows else "distinct"
        return Code.TOO_LITTLE_DATA.of(
            detail=f"{pair.rows} {kind} rows, and an answer needs {FEWEST_ROWS}."
        )
    if size is not None and size.rows < FEWEST_ROWS:
        return too_few_independent(size, FEWEST_ROWS)
    return None


def _doubt(pair: Pair, known: Chances, rows: int, unfamiliar: bool) -> Diagnostic | None:
    """Return why the likeliest relation must not be claimed."""
    if name := crowded_column(pair):
        return Code.TOO_MANY_CATEGORIES.of(
            name, detail=f"{name!r} has too few rows in each. Merge the rare ones."
        )
    if are_copies(pair):
        return Code.IDENTICAL_COLUMNS.of(
            detail="each is a copy of the other, up to units or names."
        )
    if names := banded_column(pair):
        return Code.COMPUTED_PAIR.of(
            *names, detail=f"{names[0]!r} is computed from {names[1]!r} (by a threshold)."
        )
    if known.get(Relation.INDEPENDENT) == max(known.values()):
        # A model may see only a sample of a long pair's rows.
        if link_p_value(pair, rows / pair.rows) < _CLEAR_SIGNIFICANCE:
            return Code.FAINT_LINK.of(
                detail="the columns are dependent, but too weakly to say more."
            )
    # Few rows, or a model that never learned independence, can make a link out of nothing.
    elif (
        known.get(Relation.INDEPENDENT, 1) > _DOUBTED_LINK
        and link_p_value(pair, rows / pair.rows) > WEAK_SIGNIFICANCE
    ):
        return Code.NO_CLEAR_DEPENDENCE.of(
            detail="a test cannot tell these columns from independent ones."
        )
    elif looks_linear_gaussian(pair):
        return Code.LINEAR_GAUSSIAN.of(
            detail="such data looks the same whichever column is the cause."
        )
    if unfamiliar:
        return Code.UNFAMILIAR.of(detail="it is unlike the pairs that the model was trained on.")
    return None


def _promised(
    model: Learner, pair: Pair, known: Chances, context: Context
) -> tuple[float, Diagnostic | None]:
    """Return what the likeliest relation needs by default, and why nothing would be enough."""
    blend, likeliest = model.classifier_, max(known, key=known.__getitem__)
    if not isinstance(blend, RealBlend):
        return DEFAULT_THRESHOLD, None
    if blend.thresholds_ is None:
        # A blend of version 0.1 has no promise, and its odds of confounding run high.
        return 0.9 if likeliest == Relation.CONFOUNDED else DEFAULT_THRESHOLD, None
    # A direction from the user's tiers is no claim of the model's.
    if likeliest == Relation.INDEPENDENT or (context.known_order and likeliest in RELATIONS[:2]):
        return DEFAULT_THRESHOLD, None
    coarse = sum(coarse_columns(pair))
    if (needed := blend.thresholds_[coarse]) is not None:
        return needed, None
    kind = ("two finely measured columns", "one coarse column", "two coarse columns")[coarse]
    detail = f"on real pairs with {kind}, its claims are not surely {PROMISE:.0%} right."
    return DEFAULT_THRESHOLD, Code.NO_PROMISE.of(detail=detail)


def _weakness(blank: Verdict, known: Chances, threshold: float) -> Diagnostic | None:
    second, best = sorted(known, key=known.__getitem__)[-2:]
    if known[best] == known[second]:
        return Code.WEAK_EVIDENCE.of(detail="two relations fit equally well.")
    if known[best] < threshold:
        leans = "leans" if known[best] > 0.5 else "leans slightly"
        return Code.WEAK_EVIDENCE.of(
            detail=f"the data {leans} towards {blank.in_words(best)} "
            f"({shortfall(known[best], threshold)}).",
            needed=threshold,
        )
    return None


def judge_corpus(
    model: Learner, corpus: Path, threshold: float | None, scheduler: str | None
) -> Iterator[Verdict]:
    jobs = [(model, shard.resolve(), threshold) for shard in shards(corpus)]
    for verdicts in run_jobs(_judge_shard, jobs, "Answering", scheduler):
        yield from verdicts


def _judge_shard(model: Learner, shard: Path, threshold: float | None) -> list[Verdict]:
    return judge(model, read_corpus(shard).pairs, threshold)
