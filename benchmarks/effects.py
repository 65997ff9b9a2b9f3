"""Effects: how often their intervals hold the truth, and their error and time beside DoubleML's.

python -m benchmarks.effects [--tables 200] [--alone] [--kinds …]
python -m benchmarks.effects --large
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binomtest

import rcc
from rcc.cli.output import print_table
from rcc.support.arrays import Floats

COVARIATES = [f"x{j}" for j in range(5)]
_CURVES: list[Callable[[Floats], Floats]] = [
    lambda x: x,
    lambda x: np.sin(2 * x),
    np.square,
    np.abs,
    np.tanh,
    lambda x: np.exp(x / 2),
    lambda x: (x > 0.5).astype(float),
]


class Case(NamedTuple):
    """A table with the cause `a` and the outcome `y`, and what the user would say of its rows."""

    frame: pd.DataFrame
    truth: float
    told: dict[str, Any]


def _confounding(rng: Generator, rows: int) -> tuple[Floats, Floats, Floats]:
    """Return covariates, and their pull on the cause and on the outcome, which share curves."""
    x = rng.standard_normal((rows, 5)) @ np.linalg.cholesky(0.7 * np.eye(5) + 0.3).T
    parts = [_CURVES[rng.integers(len(_CURVES))](column) for column in x.T[:4]]
    parts.append(x[:, 0] * x[:, 1] if rng.random() < 0.5 else np.maximum(x[:, 2], x[:, 3]))
    scaled = np.transpose([(part - part.mean()) / part.std() for part in parts])
    return x, scaled @ rng.uniform(0, 0.7, 5), scaled @ rng.uniform(0, 1, 5)


def _case(x: Floats, a: Floats, y: Floats, truth: float, **told: np.ndarray) -> Case:
    frame = pd.DataFrame(x, columns=COVARIATES).assign(a=a, y=y, **told)
    return Case(frame, truth, {"adjust": COVARIATES} | {name: name for name in told})


def nonlinear(rng: Generator, rows: int, truth: float = 0.5) -> Case:
    x, on_cause, on_outcome = _confounding(rng, rows)
    a = on_cause + rng.standard_normal(rows)
    noise = rng.standard_normal(rows) * (0.7 + 0.4 * np.abs(x[:, 4]))
    return _case(x, a, truth * a + on_outcome + noise, truth)


def no_effect(rng: Generator, rows: int) -> Case:
    return nonlinear(rng, rows, 0)


def two_valued(rng: Generator, rows: int) -> Case:
    """The effect differs from row to row, and averages 1."""
    x, on_cause, on_outcome = _confounding(rng, rows)
    a = 1.0 * (rng.random(rows) < expit(0.8 * on_cause - 0.3))
    return _case(x, a, a * (1 + 0.5 * x[:, 0]) + on_outcome + rng.standard_normal(rows), 1)


def two_valued_outcome(rng: Generator, rows: int) -> Case:
    x, on_cause, on_outcome = _confounding(rng, rows)
    a = 1.0 * (rng.random(rows) < expit(0.8 * on_cause))
    truth = float(np.mean(expit(on_outcome + 0.3) - expit(on_outcome - 0.7)))
    return _case(x, a, 1.0 * (rng.random(rows) < expit(on_outcome + a - 0.7)), truth)


def clustered(rng: Generator, rows: int) -> Case:
    """Forty groups of uneven size have their own levels and slopes."""
    x, on_cause, on_outcome = _confounding(rng, rows)
    group = rng.choice(40, rows, p=rng.dirichlet(np.full(40, 4)))
    cause_level, level, slope = rng.standard_normal((3, 40))[:, group]
    a = on_cause + cause_level + rng.standard_normal(rows)
    y = (0.5 + 0.2 * slope) * a + on_outcome + level + rng.standard_normal(rows)
    return _case(x, a, y, 0.5, group=group)


def whole_groups_treated(rng: Generator, rows: int) -> Case:
    x, _, on_outcome = _confounding(rng, rows)
    group = rng.integers(40, size=rows)
    a = rng.permutation(np.arange(40) % 2)[group].astype(float)
    y = a + on_outcome + rng.standard_normal(40)[group] + rng.standard_normal(rows)
    return _case(x, a, y, 1, group=group)


def series(rng: Generator, rows: int) -> Case:
    """Both columns remember their past, or wander, and share a trend and a season."""
    x, on_cause, on_outcome = _confounding(rng, rows)
    clock = np.arange(rows, dtype=float)
    shared = np.sin(2 * np.pi * clock / 12) + 3 * clock / rows
    own = lfilter([1], [1, -rng.choice([0.5, 0.9, 1])], rng.standard_normal((2, rows)))
    a = on_cause + shared + own[0]
    return _case(x, a, 0.5 * a + on_outcome + shared + own[1], 0.5, time=clock)


def _plain(truth: float, told: dict[str, Any], **columns: Any) -> Case:
    return Case(pd.DataFrame(columns), truth, {"adjust": []} | told)


def skewed_confounder(rng: Generator, rows: int) -> Case:
    income = rng.lognormal(0, 1.5, rows)
    a = 0.3 * income + rng.standard_normal(rows)
    return _plain(1, {"adjust": ["x"]}, x=income, a=a, y=a + income + rng.standard_normal(rows))


def heavy_tails(rng: Generator, rows: int) -> Case:
    """The outcome's noise is lognormal, and a fifth of the rows are treated."""
    x, on_cause, on_outcome = _confounding(rng, rows)
    a = 1.0 * (rng.random(rows) < expit(0.5 * on_cause - 1.5))
    return _case(x, a, a + on_outcome + rng.lognormal(0, 1.25, rows), 1)


def rare_outcome(rng: Generator, rows: int) -> Case:
    """3% get an offer, and 1% buy. The offer adds 0, 1 or 3 points to that."""
    truth, a = float(rng.choice([0, 0.01, 0.03])), rng.random(2 * rows) < 0.03
    return _plain(truth, {}, a=1 * a, y=1 * (rng.random(2 * rows) < 0.01 + truth * a))


def many_categories(rng: Generator, rows: int) -> Case:
    shop, level = rng.integers(300, size=3 * rows), rng.standard_normal(300)
    a = level[shop] + rng.standard_normal(len(shop))
    a = (a > 0).astype(float) if rng.random() < 0.5 else a
    y = 3 * level[shop] - a + rng.standard_normal(len(shop))
    return _plain(-1, {"adjust": ["shop"]}, shop=[f"S{one}" for one in shop], a=a, y=y)


def unequal_slopes(rng: Generator, rows: int) -> Case:
    """Where the cause varies more, its slope is lower: by a category, or by an amount."""
    x = rng.integers(2, size=rows) if rng.random() < 0.5 else rng.random(rows)
    a = (0.5 + 2.5 * x) * rng.standard_normal(rows)
    return _plain(1, {"adjust": ["x"]}, x=x, a=a, y=(3 - 4 * x) * a + rng.standard_normal(rows))


def unequal_sites(rng: Generator, rows: int) -> Case:
    """Sites that treat more rows gain more from it."""
    site, share = rng.integers(25, size=rows), rng.uniform(0.15, 0.6, 25)
    a = 1.0 * (rng.random(rows) < share[site])
    y = (
        (2 + 8 * (share[site] - 0.375)) * a
        + rng.standard_normal(25)[site]
        + rng.standard_normal(rows)
    )
    return _plain(2, {"group": "site"}, site=site, a=a, y=y)


def few_groups_treated(rng: Generator, rows: int) -> Case:
    group = rng.integers(20, size=rows)
    y = (group < 3) + rng.standard_normal(20)[group] + rng.standard_normal(rows)
    return _plain(1, {"group": "group"}, group=group, a=1 * (group < 3), y=y)


def _panel(rng: Generator, groups: int, steps: int) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Return each row's group and time, and an outcome whose noise remembers its past."""
    group, time = np.divmod(np.arange(groups * steps), steps)
    noise = lfilter([1], [1, -0.6], rng.standard_normal((groups, steps))).ravel()
    return group, time, 2 * rng.standard_normal(groups)[group] + 0.5 * time + noise


_PANEL = {"group": "group", "time": "time"}


def slow_panel(rng: Generator, rows: int) -> Case:
    group, time, untreated = _panel(rng, 50, 8)
    level = rng.standard_normal(50)[group]
    a = level + rng.normal(0, 0.05, (50, 8)).cumsum(axis=1).ravel()
    return _plain(-1, _PANEL, group=group, time=time, a=a, y=2 * level - a + untreated / 10)


def _adopting(rng: Generator, starts: np.ndarray) -> Case:
    """The effect grows by 1 a step."""
    group, time, untreated = _panel(rng, len(starts), 12)
    gain = np.maximum(time - starts[group] + 1, 0)
    return _plain(
        gain[gain > 0].mean(), _PANEL, group=group, time=time, a=1 * (gain > 0), y=untreated + gain
    )


def staggered_adoption(rng: Generator, rows: int) -> Case:
    return _adopting(rng, rng.choice([2, 5, 8, 99], 60))


def two_treated_groups(rng: Generator, rows: int) -> Case:
    return _adopting(rng, np.r_[rng.integers(4, 9, 2), np.full(28, 99)])


def one_treated_group(rng: Generator, rows: int) -> Case:
    return _adopting(rng, np.r_[6, np.full(25, 99)])


def weighted(rng: Generator, rows: int) -> Case:
    """Rows that gain more are sampled more, and the weights undo that."""
    case = two_valued(rng, 3 * rows)
    chance = 0.1 + 0.5 * expit(2 * case.frame.x0.to_numpy())
    frame = case.frame.assign(w=1 / chance)[rng.random(3 * rows) < chance]
    return Case(frame, 1, case.told | {"weights": "w"})


def on_treated(rng: Generator, rows: int) -> Case:
    case = two_valued(rng, rows)
    truth = 1 + 0.5 * case.frame.x0[case.frame.a == 1].mean()
    return Case(case.frame, truth, case.told | {"on_treated": True})


def randomised(rng: Generator, rows: int) -> Case:
    x, _, on_outcome = _confounding(rng, rows // 4)
    a = (rng.random(len(x)) < 0.3).astype(float)
    case = _case(x, a, a * (1 + x[:, 0]) + on_outcome + rng.standard_normal(len(x)), 1)
    return case._replace(told=case.told | {"randomised": ["a"]})


def strong_instrument(rng: Generator, rows: int, strength: float = 0.5) -> Case:
    x, on_cause, on_outcome = _confounding(rng, rows)
    own, hidden, first, second = rng.standard_normal((4, rows))
    z = own + on_cause / 2
    a = strength * z + on_cause + hidden + first / 2
    case = _case(x, a, 0.5 * a + on_outcome + hidden + second / 2, 0.5)
    return Case(case.frame.assign(z=z), 0.5, case.told | {"instrument": ["z"]})


def weak_instrument(rng: Generator, rows: int) -> Case:
    """The first stage's F is about 2 to 20."""
    return strong_instrument(rng, rows, np.sqrt(1.25 * rng.uniform(1, 19) / rows))


KINDS: dict[str, Callable[[Generator, int], Case]] = {
    kind.__name__: kind
    for kind in (
        *(nonlinear, two_valued, clustered, no_effect),
        *(two_valued_outcome, whole_groups_treated, series),
        *(skewed_confounder, heavy_tails, rare_outcome, many_categories),
        *(unequal_slopes, unequal_sites, few_groups_treated, weighted, on_treated, randomised),
        *(slow_panel, staggered_adoption, two_treated_groups, one_treated_group),
        *(strong_instrument, weak_instrument),
    )
}
_SMALL_TREES = {"n_estimators": 200, "learning_rate": 0.05, "num_leaves": 8, "n_jobs": 1}
_RIVALLED = ("nonlinear", "two_valued", "clustered", "no_effect")


def ours(case: Case) -> tuple[float, float, float]:
    found = rcc.effect(case.frame, "a", "y", **case.told)
    if found.effect is None or found.interval is None:
        return np.nan, np.nan, np.nan
    return (found.effect, *found.interval)


def double_ml(case: Case, trees: dict[str, Any] = _SMALL_TREES) -> tuple[float, float, float]:
    """Five folds of LightGBM, by default with trees as small as suit a thousand rows."""
    import doubleml
    import lightgbm

    regressor = lightgbm.LGBMRegressor(**trees, verbosity=-1)
    data = doubleml.DoubleMLData(
        case.frame, "y", "a", case.told["adjust"], cluster_cols=case.told.get("group")
    )
    np.random.seed(0)  # noqa: NPY002 (DoubleML draws its folds from the global generator)
    if case.frame.a.nunique() == 2:
        classifier = lightgbm.LGBMClassifier(**trees, verbosity=-1).set_params(n_estimators=60)
        model = doubleml.DoubleMLIRM(data, regressor, classifier)
    else:
        model = doubleml.DoubleMLPLR(data, regressor, regressor)
    model.fit()
    return (model.coef[0], *model.confint().iloc[0])


def scored(method: Callable[[Case], tuple[float, float, float]], cases: list[Case]) -> list[Any]:
    """Return the coverage of the answers, the share refused, the error and the time."""
    method(cases[0])
    start = time.process_time()
    found, low, high = np.transpose([method(case) for case in cases])
    seconds, truth = time.process_time() - start, np.array([case.truth for case in cases])
    answered = np.isfinite(found)
    covered = binomtest(int(((low <= truth) & (truth <= high)).sum()), int(answered.sum()))
    coverage = "{:.3f} ({:.2f} to {:.2f})".format(covered.statistic, *covered.proportion_ci())
    error = float(np.sqrt(np.nanmean((found - truth) ** 2)))
    return [coverage, float(1 - answered.mean()), error, seconds / len(cases)]


def large(kind: Callable[[Generator, int], Case], rival: bool) -> tuple[float, float]:
    """Return the seconds and the peak megabytes of one effect on 100,000 rows and 20 controls."""
    rng = np.random.default_rng(0)
    case = kind(rng, 100_000)
    more = {f"x{j}": rng.standard_normal(100_000) for j in range(5, 20)}
    case = Case(case.frame.assign(**more), case.truth, {"adjust": [*COVARIATES, *more]})
    start = time.process_time()
    (partial(double_ml, trees={"n_jobs": 1}) if rival else ours)(case)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def print_large() -> None:
    """DoubleML has LightGBM's defaults here. Each run has a process of its own."""
    rows = []
    for kind in (nonlinear, two_valued):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            (seconds, peak), (theirs, _) = pool.map(large, [kind] * 2, [False, True])
        rows.append([kind.__name__, seconds / theirs, f"{peak:.0f}"])
    print_table(["table", "CPU time / DoubleML's", "peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--alone", action="store_true", help="leave out DoubleML")
    parser.add_argument("--large", action="store_true", help="time one large table instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.large:
        print_large()
        return
    rows = []
    for name in options.kinds:
        rng = np.random.default_rng([options.seed, list(KINDS).index(name)])
        cases = [KINDS[name](rng, options.rows) for _ in range(options.tables)]
        coverage, refused, error, seconds = scored(ours, cases)
        rival: list[Any] = [None] * 3
        if name in _RIVALLED and not options.alone:
            their_coverage, _, their_error, their_seconds = scored(double_ml, cases)
            rival = [their_coverage, error / their_error, seconds / their_seconds]
        rows.append([name, coverage, refused, error, *rival])
    header = ["tables", "coverage", "refused", "RMS error", "DoubleML's coverage"]
    print_table([*header, "error / DoubleML's", "time / DoubleML's"], rows)


if __name__ == "__main__":
    main()
