"""How often the noise form is named: `python -m benchmarks.noise_forms [PAIRS]`.

These pairs share no code with the training simulator, and none was used to train or tune. The
`textbook` family has the usual functions, causes and noises, whose kinds that simulator also
draws. In the `unseen` family, every function and cause, and the noise, is of a kind that it lacks.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.special import j0
from scipy.stats import binomtest, spearmanr

from rcc import Pairs, infer_all
from rcc.present.explanation.evidence import FORMS, OTHER, judge_noise, noise_form
from rcc.support.arrays import Floats

# Any fixed seed, so that the figures repeat.
SEED = 453
CLEAR = (
    "Clear signal: noise of level 0.1 to 0.5, and a rank correlation of at least 0.5 between "
    "Y and the noiseless f(X), or between |Y| and |f(X)| if E is a factor of mean 0."
)
Function = Callable[[Floats], Floats]

CAUSES: dict[str, dict[str, Callable[[Generator, int], Floats]]] = {
    "textbook": {
        "normal": lambda rng, n: rng.normal(size=n),
        "uniform": lambda rng, n: rng.uniform(-2, 2, n),
        "positive": lambda rng, n: rng.uniform(0.5, 3, n),
        "lognormal": lambda rng, n: rng.lognormal(0, 0.5, n),
    },
    "unseen": {
        "triangular": lambda rng, n: rng.triangular(-2, 1, 2.5, n),
        "beta": lambda rng, n: 0.2 + 3 * rng.beta(0.7, 0.9, n),
        "weibull": lambda rng, n: 1.5 * rng.weibull(1.8, n),
    },
}
NOISES: dict[str, dict[str, Callable[[Generator, int], Floats]]] = {
    "textbook": {
        "normal": lambda rng, n: rng.normal(size=n),
        "uniform": lambda rng, n: rng.uniform(-(3**0.5), 3**0.5, n),
        "laplace": lambda rng, n: rng.laplace(0, 0.5**0.5, n),
    },
    "unseen": {
        "logistic": lambda rng, n: rng.logistic(0, 3**0.5 / np.pi, n),
        "triangular": lambda rng, n: rng.triangular(-(6**0.5), 0, 6**0.5, n),
        "gumbel": lambda rng, n: (rng.gumbel(size=n) - np.euler_gamma) * 6**0.5 / np.pi,
    },
}


def spline(rng: Generator) -> Function:
    curve = CubicSpline(np.linspace(-5, 5, 10), rng.normal(size=10))
    return lambda x: curve(np.clip(x, -5, 5))


def gaussian_process(rng: Generator) -> Function:
    grid = np.linspace(-10, 10, 100)
    covariance = np.exp(-((grid[:, None] - grid) ** 2) / 2) + 1e-8 * np.eye(100)
    curve = CubicSpline(grid, np.linalg.cholesky(covariance) @ rng.normal(size=100))
    return lambda x: curve(np.clip(x, -10, 10))


FUNCTIONS: dict[str, dict[str, Callable[[Generator], Function]]] = {
    "textbook": {
        "tanh": lambda _: np.tanh,
        "sin": lambda _: np.sin,
        "square": lambda _: np.square,
        "cubic": lambda _: lambda x: x**3 + x,
        "sigmoid": lambda _: lambda x: 1 / (1 + np.exp(-2 * x)),
        "exp": lambda _: np.exp,
        "spline": spline,
        "process": gaussian_process,
    },
    "unseen": {
        "bessel": lambda _: lambda x: j0(2 * x),
        "gompertz": lambda _: lambda x: np.exp(-2 * np.exp(-x)),
        "hill": lambda _: lambda x: x**2 / (1 + x**2),
        "x sin x": lambda _: lambda x: x * np.sin(x),
        "swish": lambda _: lambda x: x / (1 + np.exp(-2 * x)),
        "rational": lambda _: lambda x: 1 + 2 * x / (1 + x**2),
    },
}
# (X·E)² = X²·E² and exp(X + E) = exp(X)·exp(E): such a pair has both forms.
TWINS = {
    "square": {"post_multiplicative", "pre_multiplicative"},
    "exp": {"post_multiplicative", "pre_additive"},
}


def trial(rng: Generator, family: str, form: str, rows: int) -> dict[str, object]:
    cause, function, noise = (
        str(rng.choice(list(table[family]))) for table in (CAUSES, FUNCTIONS, NOISES)
    )
    x, f = CAUSES[family][cause](rng, rows), FUNCTIONS[family][function](rng)
    e = rng.uniform(0.1, 0.5) * NOISES[family][noise](rng, rows)
    clean = f(x)
    if form.endswith("multiplicative"):
        entry = str(rng.choice(["mean 1", "lognormal", "mean 0"], p=(0.5, 0.25, 0.25)))
        e = {"mean 1": 1 + e, "lognormal": np.exp(e), "mean 0": e}[entry]
        y = clean * e if form == "post_multiplicative" else f(x * e)
    else:
        entry = str(rng.choice(["added, raw", "added, relative"]))
        if entry == "added, relative":
            e = e * (clean if form == "post_additive" else x).std()
        y = clean + e if form == "post_additive" else f(x + e)
    signal = spearmanr(*(np.abs([clean, y]) if entry == "mean 0" else [clean, y])).statistic
    columns = str(rng.choice(["raw", "standardised"]))
    if columns == "standardised":
        x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    answer = noise_form(x, y)
    named = max(FORMS, key=answer.__getitem__)
    pairs = Pairs([(x, y)])
    shown = judge_noise(pairs[0], infer_all(pairs)[0])
    twins = TWINS.get(function, set())
    return {
        "family": family,
        "rows": rows,
        "form": form,
        "cause": cause,
        "function": function,
        "noise": entry,
        "columns": columns,
        "signal": "clear" if signal >= 0.5 else "weak",
        "true forms": "two" if form in twins else "one",
        "named": named,
        "right": named == form,
        "on the page": shown.forward and shown.likeliest == form,
        "either": named == form or {named, form} == twins,
        "confidence": answer[named] / (1 - answer[OTHER]),
        "other": answer[OTHER] > answer[named],
    }


def summary(trials: pd.DataFrame) -> pd.Series:
    low, high = binomtest(int(trials["right"].sum()), len(trials)).proportion_ci(method="wilson")
    return pd.Series(
        {
            "pairs": len(trials),
            "accuracy": f"{trials['right'].mean():.1%} ({low:.1%} to {high:.1%})",
            "confidence": f"{trials['confidence'].mean():.1%}",
            "on the page": f"{trials['on the page'].mean():.1%}",
            "either twin": f"{trials['either'].mean():.1%}",
            "says other": f"{trials['other'].mean():.1%}",
        }
    )


def main(pairs: int) -> None:
    rng = np.random.default_rng(SEED)
    trials = pd.DataFrame(
        trial(rng, family, form, rows)
        for family in FUNCTIONS
        for rows in (100, 300, 1000)
        for form in FORMS
        for _ in range(pairs)
    )
    clear = trials[trials["signal"] == "clear"]
    full = clear[clear["rows"] == 1000]
    print(CLEAR, "Accuracy and confidence are of the likeliest of the four forms.", sep="\n")
    print("On the page: `explain` also finds the direction, and names the form.")
    print("\nClear signal", clear.groupby(["family", "rows"]).apply(summary).to_string(), sep="\n")
    print("\nClear signal, 1,000 rows", summary(full).to_string(), sep="\n")
    print(pd.crosstab(full["form"], full["named"]).to_string())
    for keys in (["true forms"], ["columns"], ["noise"], ["family", "function"]):
        print("", full.groupby(keys).apply(summary).to_string(), sep="\n")
    every = trials[trials["rows"] == 1000]
    print("\nAny signal, 1,000 rows", summary(every).to_string(), sep="\n")
    print(every.groupby("signal").apply(summary).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
