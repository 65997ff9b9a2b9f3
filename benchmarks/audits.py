"""What `audit` finds in known corpora, and its false alarms: `python -m benchmarks.audits`."""

import warnings
from collections.abc import Callable

import numpy as np

import rcc
from rcc.cli.output import print_table
from rcc.data.collections.public import find_benchmarks
from rcc.simulate.pairs import Mother
from rcc.support.arrays import Floats
from rcc.training.audit.audit import run_audit
from rcc.training.audit.settings import AuditSettings
from rcc.training.audit.shortcuts import SOURCES

# As many as an audit samples by default.
PAIRS = 4000
# Enough to see a rate of false alarms of a few percent.
FAIR_CORPORA = 200


def fair(count: int, seed: int, record: Callable[[Floats], Floats] = np.asarray) -> rcc.Corpus:
    """Both columns are Gaussian, so that only their joint shape tells the direction."""
    rng = np.random.default_rng(seed)
    signs, pairs = rng.choice([1, -1], count), []
    for sign in signs:
        cause, noise, shape = rng.normal(size=(3, rng.integers(100, 500)))
        effect = np.sort(shape)[np.argsort(np.argsort(np.sin(2 * cause) + 0.3 * noise))]
        pairs.append((record(cause), effect)[::sign])
    return rcc.Corpus.of(pairs, signs)


def audited(corpus: rcc.Corpus) -> rcc.Audit:
    return run_audit([("all", corpus)], None, AuditSettings(), seed=0)


def row(name: str, corpus: rcc.Corpus) -> list[str]:
    audit = audited(corpus)
    cells = {
        check["check"]: "{:.2f} ({:.2f}–{:.2f})".format(
            check["accuracy"], *check["accuracy_interval"]
        )
        + " leak" * check["leak"]
        for check in audit.checks
        if check.get("question") == "direction"
    }
    others = [
        " ".join(
            filter(
                None,
                [
                    leak.get("question"),
                    leak["check"],
                    f"{leak.get('accuracy', leak.get('count')):.3g}",
                ],
            )
        )
        for leak in audit.leaks
        if leak.get("question") != "direction"
    ]
    return [name, *(cells.get(source, "-") for source in SOURCES), ", ".join(others)]


def main() -> None:
    warnings.simplefilter("ignore", rcc.InputWarning)
    rows = [
        row("paper", Mother(simulator="paper").sample(PAIRS)),
        row("wide", Mother().sample(PAIRS)),
        row("fair", fair(PAIRS, 0)),
        row("fair, cause on a grid", fair(PAIRS, 0, lambda cause: np.round(4 * cause))),
    ]
    rows += [row(name, rcc.read_labelled(path)) for name, path in find_benchmarks().items()]
    print_table(["direction, in", *SOURCES, "other leaks"], rows)
    alarms = sum(bool(audited(fair(100, seed)).leaks) for seed in range(FAIR_CORPORA))
    print(f"\n{alarms} of {FAIR_CORPORA} fair corpora of 100 pairs are flagged.")


if __name__ == "__main__":
    main()
