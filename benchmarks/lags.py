"""How well lags find and direct links: `python -m benchmarks.lags [PART …]`.

The parts are links, unrelated, tables and sensors. All run by default.
"""

import sys
from collections.abc import Callable, Sequence
from time import process_time

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.stats import binomtest

import rcc
from rcc.cli.output import print_table
from rcc.data.collections.public import find_benchmarks
from rcc.data.columns import Column
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.lags import judge_timed, timed_table
from rcc.simulate.lags import UNSEEN, LagSimulator, driven, remembered, shocks
from rcc.support.arrays import Floats
from rcc.training.tasks.lag import DIRECTIONS, claim, judged

# The sizes of the three simulated studies.
RECORDINGS, SEEDS, TABLES = 1000, 100, 40
WIDE = LagSimulator(rows=(100, 2000), strength=(0.3, 2))
OTHER_WORLDS = {
    "clear": (LagSimulator(rows=(300, 2000), strength=(0.6, 2)), 600),
    "faint": (LagSimulator(rows=(100, 2000), strength=(0.1, 0.3)), 150),
}
# The length of each unrelated series.
ROWS = 500
# The Tübingen pairs whose rows are successive moments, and in which neither column is a clock.
SENSORS = (48, 49, 50, 51, 65, 66, 67, 68, 69, 72, 77, 78, 79, 80, 81, 82, 83, 87, 96)
Unrelated = tuple[Floats, Floats, Floats | None]


def share(flags: Sequence[bool] | np.ndarray) -> str:
    """Return a percentage with Wilson's 95% interval."""
    if not len(flags):
        return "-"
    low, high = binomtest(int(np.sum(flags)), len(flags)).proportion_ci(method="wilson")
    return f"{np.mean(flags):.1%} ({100 * low:.0f}-{100 * high:.0f})"


def links() -> None:
    corpus = WIDE.sample(range(RECORDINGS), seed=1, split="unseen")
    worlds = ["wide"] * RECORDINGS
    for seed, (name, (simulator, count)) in enumerate(OTHER_WORLDS.items(), 2):
        drawn = simulator.sample(range(count), seed, split="unseen")
        corpus += [one for one in drawn if one.label in DIRECTIONS]
        worlds += [name] * (len(corpus) - len(worlds))
    answers = judged(rcc.load(task="lag"), corpus)
    claims, found_lags = np.array([*map(claim, answers)]), np.array([a.lag for a in answers])
    labels, lags, families, rows, panel = map(
        np.array,
        zip(*((r.label, r.lag, r.family, len(r.x), r.group.any()) for r in corpus), strict=True),
    )
    linked, right = (np.array(worlds) == "wide") & np.isin(labels, DIRECTIONS), claims == labels
    directed = np.isin(claims, DIRECTIONS)
    kinds = {
        **{name: np.array(worlds) == name for name in OTHER_WORLDS},
        "wide, of which:": linked,
        "single series": linked & ~panel,
        "panels": linked & panel,
        "delayed": linked & (lags > 0),
        "same moment": linked & (lags == 0),
        "under 300 rows": linked & (rows < 300),
        "300 rows or more": linked & (rows >= 300),
        **{family: linked & (families == family) for family in UNSEEN},
    }
    print_table(
        ["links of unseen families", "count", "found and directed", "reversed", "right lag"],
        [
            [
                *(name, str(among.sum()), share(right[among]), share((directed & ~right)[among])),
                share((found_lags == lags)[among & right]),
            ]
            for name, among in kinds.items()
        ],
    )
    print_table(
        ["no link", "count", "given a direction", "rightly named"],
        [
            [label, str(among.sum()), share(directed[among]), share(right[among])]
            for label in ("independent", "confounded")
            for among in [labels == label]
        ],
    )


def _walks(rng: Generator) -> Unrelated:
    return rng.normal(size=(5, ROWS)).cumsum(axis=1), np.arange(float(ROWS)), None


def _slow(rng: Generator) -> Unrelated:
    values = lfilter([1], np.poly([0.97, rng.uniform(0, 0.9)]), rng.normal(size=(5, ROWS)))
    return values, np.arange(float(ROWS)), None


def _trend_and_season(rng: Generator) -> Unrelated:
    time, period = np.arange(float(ROWS)), rng.choice([7, 12, 24, 50])
    season = np.sin(2 * np.pi * time / period) + (time % period < period / 4)
    noise = lfilter([1], [1, -0.5], rng.normal(size=(5, ROWS)))
    shared = [np.roll(season, rng.integers(period)) * 3 + (time / 150) ** 2 for _ in noise]
    return noise + rng.uniform(0.5, 2, (5, 1)) * shared, time, None


def _traits(rng: Generator) -> Unrelated:
    visits = rng.choice([4, 10, 25])
    group, time = np.divmod(np.arange(float(ROWS)), visits)
    traits = np.repeat(3 * rng.normal(size=(5, ROWS // visits)), visits, axis=1)
    return traits + lfilter([1], [1, -0.5], rng.normal(size=(5, ROWS))), time, group


UNRELATED: dict[str, Callable[[Generator], Unrelated]] = {
    "random walks": _walks,
    "slow series": _slow,
    "shared trend and season": _trend_and_season,
    "panels of traits": _traits,
}


def unrelated() -> None:
    model, rows = rcc.load(task="lag"), []
    for name, draw in UNRELATED.items():
        directed, linked = [], []
        for seed in range(SEEDS):
            values, time, group = draw(np.random.default_rng(seed))
            columns = [Column(str(number), column) for number, column in enumerate(values)]
            timed = judge_timed(model, columns[0], columns[1], time, group)
            directed.append(claim(timed) in DIRECTIONS)
            found = timed_table(model, columns, time, group).probabilities >= DEFAULT_THRESHOLD
            linked += (found | found.T)[np.triu_indices(len(found), 1)].tolist()
        rows.append([name, share(directed), share(linked)])
    print_table(["unrelated", "pairs given a direction", "pairs linked in a table of five"], rows)


def _table(rng: Generator, columns: int, rows: int) -> tuple[list[Column], np.ndarray]:
    """Return a random tree of delayed links, and each link's lag."""
    values, lags = [remembered(rng, shocks(rng, (1, rows + 40)))], np.zeros((columns, columns), int)
    for effect in range(1, columns):
        cause, curve = rng.integers(effect), UNSEEN[rng.choice(list(UNSEEN))]
        lag = lags[cause, effect] = rng.integers(1, 5)
        values.append(driven(rng, values[cause], curve, int(lag), rng.uniform(0.3, 1)))
    return [Column(str(number), column[0, 40:]) for number, column in enumerate(values)], lags


def tables() -> None:
    model, time = rcc.load(task="lag"), np.arange(10_000.0)
    truths, answers = [], []
    for seed in range(TABLES):
        columns, lags = _table(np.random.default_rng(seed), 6, 1000)
        truths.append(lags)
        answers.append(timed_table(model, columns, time[:1000]))
    true_lags, found_lags = np.array(truths), np.array([table.lags for table in answers])
    found = np.array([table.probabilities for table in answers]) >= DEFAULT_THRESHOLD
    true = true_lags > 0
    figures = share(found[true]), share(true[found]), share((true_lags == found_lags)[true & found])
    print_table(["tables: links found", "found links that are true", "right lag"], [[*figures]])
    columns = _table(np.random.default_rng(0), 20, len(time))[0]
    start = process_time()
    timed_table(model, columns, time)
    print(f"20 columns of 10,000 rows take {process_time() - start:.1f} s.")
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    start = process_time()
    judge_timed(model, Column("x", x), Column("y", y), x.argsort().astype(float))
    print(f"A pair of a million rows takes {process_time() - start:.1f} s.")


def sensors() -> None:
    folder = find_benchmarks().get("tuebingen")
    if folder is None:
        print("The Tübingen pairs are absent.")
        return
    model, rows = rcc.load(task="lag"), []
    causes = {int(row[0]): int(row[1]) - 1 for row in np.loadtxt(folder / "pairmeta.txt")}
    for number in SENSORS:
        values = np.loadtxt(folder / f"pair{number:04d}.txt", usecols=(0, 1)).T
        cause, effect = Column("x", values[causes[number]]), Column("y", values[1 - causes[number]])
        timed = judge_timed(model, cause, effect, np.arange(float(values.shape[1])))
        rows.append([str(number), claim(timed), *(f"{p:.2f}" for p in timed.probabilities)])
        rows[-1].append("right" if timed.probabilities[0] > timed.probabilities[1] else "wrong")
    header = ["pair, cause first", "claim", "forward", "backward", "confounded", "independent"]
    print_table([*header, "lean"], rows)
    print("Right lean:", share([row[-1] == "right" for row in rows]))
    print("Right claims:", share([row[1] == "forward" for row in rows if row[1] in DIRECTIONS]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (links, unrelated, tables, sensors)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
