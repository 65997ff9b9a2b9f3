"""Judges a stored corpus a shard at a time, so that it need not fit in memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS, Relation
from rcc.data.shards.pairs import read_corpus
from rcc.data.shards.store import shards
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD, shortfall
from rcc.inference.pairs.verdict import Verdict
from rcc.models.classifiers.two_worlds import TwoWorlds
from rcc.models.features.base import Featurizer
from rcc.models.features.kernel_mean.fourier import standardised
from rcc.models.learner import Learner
from rcc.preparation.derived import is_banded
from rcc.preparation.missing_codes import missing_code_warning
from rcc.preparation.survey import Setting
from rcc.preparation.worth import Worth, without_copies
from rcc.stats.dependence import link_p_value
from rcc.stats.normal import normality_p_value
from rcc.support.arrays import Floats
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
_CONFOUNDING_ODDS = 4
_UNCALIBRATED = "Uncalibrated score: only its sign is used, and it does not say how sure it is."
_BY_SHAPES = (
    "Rests mostly on the columns' own shapes: in real tables, a column spread like this cause is "
    "usually the cause. How the two go together adds less."
)
_BY_TIERS = "The direction comes from your tiers: the data alone leans {}."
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
    x, y = _standardised(pair)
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


def _standardised(pair: Pair) -> Floats:
    """Return shape (2, rows)."""
    return standardised(pair.values).T


def judge(
    model: Learner,
    pairs: Pairs,
    threshold: float = DEFAULT_THRESHOLD,
    settings: Sequence[Setting] | None = None,
) -> list[Verdict]:
    """Return a verdict for each pair. A relation is claimed once it reaches `threshold`."""
    check_threshold(threshold)
    check_fitted(model, "classifier_")
    # A plugin's featurizer may be any transformer.
    columns = (
        model.featurizer_.pair_columns() if isinstance(model.featurizer_, Featurizer) else None
    )
    defects = [pair.defect() or _misfit(pair, columns) for pair in pairs]
    usable = Pairs(
        without_copies(p) for p, defect in zip(pairs, defects, strict=True) if not defect
    )
    evidence = model.weigh(usable)
    answers = zip(usable, evidence.probabilities.tolist(), *evidence[1:], strict=True)
    verdicts = []
    for pair, defect, setting in zip(pairs, defects, settings or repeat(Setting()), strict=False):
        blank = blank_verdict(pair, model.info_["name"])
        if defect is not None:
            verdicts.append(replace(blank, reason=defect))
        else:
            verdicts.append(_verdict(model, blank, setting, threshold, *next(answers)))
    return verdicts


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability from 0 to 1, not {threshold}.")


def blank_verdict(pair: Pair, model: str) -> Verdict:
    columns = map(Column, pair.names, pair.values.T, pair.kinds)
    codes = tuple(filter(None, map(missing_code_warning, columns)))
    x, y = pair.names[:2]
    return Verdict(pair.id, x, y, pair.rows, pair.dropped_rows, model=model, warnings=codes)


def concluded(
    blank: Verdict, known: Chances, doubt: str | None, setting: Setting, threshold: float
) -> Verdict:
    """Claim the likeliest relation, unless something speaks against it."""
    warnings = blank.warnings
    if setting.known_order:
        allowed, ruled_out = RELATIONS[:2][:: setting.known_order]
        warnings += (
            _BY_TIERS.format(
                "the other way" if known[ruled_out] > known[allowed] else "that way too"
            ),
        )
        known = known | {allowed: known[allowed] + known[ruled_out], ruled_out: 0.0}
    likeliest = max(known, key=known.__getitem__)
    barred = dict(zip(RELATIONS, setting.not_causes, strict=False)).get(likeliest)
    reason = setting.doubt or doubt or barred or _weakness(blank, known, threshold)
    return replace(
        blank,
        score=known[Relation.FORWARD] - known[Relation.BACKWARD],
        p_forward=known.get(Relation.FORWARD),
        p_backward=known.get(Relation.BACKWARD),
        p_confounded=known.get(Relation.CONFOUNDED),
        p_independent=known.get(Relation.INDEPENDENT),
        verdict="undecided" if reason else str(likeliest),
        reason=reason,
        warnings=warnings,
    )


def _verdict(
    model: Learner,
    blank: Verdict,
    setting: Setting,
    threshold: float,
    pair: Pair,
    probabilities: list[float],
    unfamiliar: bool,
    by_shapes: bool,
) -> Verdict:
    known = {r: p for r, p in zip(RELATIONS, probabilities, strict=True) if r in model.relations_}
    pair = _without_context(pair)
    worth = setting.worth_of(pair)
    rows = pair.rows if worth is None else min(worth.rows, pair.rows)
    if rows < pair.rows:
        known = _tempered(known, pair, rows)
    doubt = _thinness(pair, blank.rows, worth) or _doubt(pair, known, rows, unfamiliar)
    if isinstance(model.classifier_, TwoWorlds):
        doubt = doubt or _doubtful_confounding(known, threshold)
    verdict = concluded(blank, known, doubt, setting, threshold * model.gives_probabilities)

    warnings = []
    if not model.gives_probabilities:
        warnings.append(_UNCALIBRATED)
        verdict = replace(verdict, p_forward=None, p_backward=None)
    if worth is not None and pair.rows >= FEWEST_ROWS:
        warnings.append(worth.warning)
    if pair.rows < blank.rows:
        warnings.append(f"Repeated rows: only the {pair.rows:,} distinct ones were counted.")
    warnings += [*setting.warnings, *verdict.warnings]
    if (
        by_shapes
        and not setting.known_order
        and verdict.verdict in (Relation.FORWARD, Relation.BACKWARD)
    ):
        warnings.append(_BY_SHAPES)
    return replace(
        verdict, unfamiliar=bool(unfamiliar), warnings=tuple(warnings), effective_rows=rows
    )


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


def _thinness(pair: Pair, given_rows: int, worth: Worth | None) -> str | None:
    if pair.rows < FEWEST_ROWS:
        kind = "complete" if pair.rows == given_rows else "distinct"
        return f"Too little data: {pair.rows} {kind} rows, and an answer needs {FEWEST_ROWS}."
    if worth is not None and worth.rows < FEWEST_ROWS:
        return (
            f"Too few independent rows: {worth.cause}, so that they are worth about {worth.rows}, "
            f"and an answer needs {FEWEST_ROWS}. {worth.remedy}"
        )
    return None


def _doubt(pair: Pair, known: Chances, rows: int, unfamiliar: bool) -> str | None:
    """Return why the likeliest relation must not be claimed. A colon ends the short form."""
    if name := crowded_column(pair):
        return f"Too many categories: {name!r} has too few rows in each. Merge the rare ones."
    if are_copies(pair):
        return "Identical columns: each is a copy of the other, up to units or names."
    if names := banded_column(pair):
        return f"Computed column: {names[0]!r} is computed from {names[1]!r} (by a threshold)."
    if known.get(Relation.INDEPENDENT) == max(known.values()):
        # A model may see only a sample of a long pair's rows.
        if link_p_value(pair, rows / pair.rows) < _CLEAR_SIGNIFICANCE:
            return "Faint link: the columns are dependent, but too weakly to say more."
    # Few rows, or a model that never learned independence, can make a link out of nothing.
    elif (
        known.get(Relation.INDEPENDENT, 1) > _DOUBTED_LINK
        and link_p_value(pair, rows / pair.rows) > WEAK_SIGNIFICANCE
    ):
        return "No clear dependence: a test cannot tell these columns from independent ones."
    elif looks_linear_gaussian(pair):
        return "Nearly linear and Gaussian: such data looks the same whichever column is the cause."
    if unfamiliar:
        return "Unfamiliar data: it is unlike the pairs that the model was trained on."
    return None


def _doubtful_confounding(known: Chances, threshold: float) -> str | None:
    """Real causal pairs often look like parallel measures, so this claim needs longer odds."""
    chance = known.get(Relation.CONFOUNDED, 0)
    needed = _CONFOUNDING_ODDS * threshold / (_CONFOUNDING_ODDS * threshold + 1 - threshold)
    if chance < max(known.values()) or not threshold <= chance < needed:
        return None
    return (
        f"Perhaps a hidden cause: the data leans that way ({shortfall(chance, needed)}). "
        "The bar is high, as a cause and its effect often look the same."
    )


def _weakness(blank: Verdict, known: Chances, threshold: float) -> str | None:
    second, best = sorted(known, key=known.__getitem__)[-2:]
    if known[best] == known[second]:
        return "Weak evidence: two relations fit equally well."
    if known[best] < threshold:
        leans = "leans" if known[best] > 0.5 else "leans slightly"
        return (
            f"Weak evidence: the data {leans} towards {blank.in_words(best)} "
            f"({shortfall(known[best], threshold)})."
        )
    return None


def judge_corpus(
    model: Learner, corpus: Path, threshold: float, scheduler: str | None
) -> Iterator[Verdict]:
    jobs = [(model, shard.resolve(), threshold) for shard in shards(corpus)]
    for verdicts in run_jobs(_judge_shard, jobs, "Answering", scheduler):
        yield from verdicts


def _judge_shard(model: Learner, shard: Path, threshold: float) -> list[Verdict]:
    return judge(model, read_corpus(shard).pairs, threshold)
