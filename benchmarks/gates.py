"""Do the gates refuse a challenger that learned reversed labels, and pass one of true labels?

Run it in a workspace after `dvc repro`. It trains `hybrid` with the tuned settings on the corpus
and each batch of labels, and puts it through the gates that compare it with the untouched model.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.base import clone

from rcc.data.corpus import Corpus, split
from rcc.data.pairs import Pair
from rcc.data.real import load_split
from rcc.data.relations import label_signs
from rcc.data.shards.pairs import read_corpus
from rcc.models.learner import Learner
from rcc.models.store import restore
from rcc.ops.paths import MODELS, REAL, RESULTS, variant_folder
from rcc.ops.pipeline.own import embed_own, read_examples
from rcc.ops.pipeline.params import Shares
from rcc.ops.registry.comparison import Evidence, compare
from rcc.ops.registry.policy import read_limits
from rcc.ops.tracking import Tracker
from rcc.simulate.pairs import Mother
from rcc.stats.intervals import wilson_interval
from rcc.support.files import read_json
from rcc.training.tasks.pairs.real import origins_of, real_examples, with_examples

# A challenger is much worse if its accuracy on fresh pairs of the mechanism falls by this.
MUCH_WORSE = 0.3
CAUSES = {
    "even": lambda rng, rows: rng.uniform(-1, 1, rows),
    "bell": lambda rng, rows: rng.normal(0, 1, rows),
    "skewed": lambda rng, rows: rng.gamma(4, 0.5, rows),
    "levels": lambda rng, rows: rng.integers(0, 4, rows).astype(float),
}
# Each has its kind of cause, and its effect given that and standard normal noise. The gates were
# designed on the first eleven, the two families below, and others like them.
MECHANISMS = {
    "growth": ("even", lambda rng, x, e: np.exp(2 * x) + 0.2 * e),
    "parabola": ("bell", lambda rng, x, e: x**2 + 0.5 * e),
    "sigmoid": ("even", lambda rng, x, e: 1 / (1 + np.exp(-6 * x)) + 0.1 * e),
    "decay": ("skewed", lambda rng, x, e: np.exp(-x) + 0.05 * e),
    "line": ("skewed", lambda rng, x, e: x + rng.uniform(-1, 1, len(x))),
    "fan": ("bell", lambda rng, x, e: x + np.exp(x / 2) * 0.5 * e),
    "product": ("even", lambda rng, x, e: (x + 1.5) * np.exp(0.3 * e)),
    "inner noise": ("even", lambda rng, x, e: np.sin(2 * x + 0.4 * e)),
    "treatment": ("levels", lambda rng, x, e: x**1.5 + 1.5 * e),
    "counts": ("even", lambda rng, x, e: rng.negative_binomial(5, 5 / (5 + np.exp(2 + x)))),
    "event": ("skewed", lambda rng, x, e: x + e > 2),
    "saturation": ("skewed", lambda rng, x, e: x / (1 + x) + 0.05 * e),
    "wave": ("bell", lambda rng, x, e: np.cos(2 * x) + 0.3 * rng.standard_t(4, len(x))),
    "lifetime": ("bell", lambda rng, x, e: np.exp(0.7 * x) * rng.weibull(2, len(x))),
    "rating": ("bell", lambda rng, x, e: np.clip(np.round(3 + x + 0.7 * e), 1, 5)),
    "hinge": ("even", lambda rng, x, e: np.maximum(x, 0) + 0.2 * rng.exponential(size=len(x))),
}
# The simulator's held-out families, with all its causes and flaws of measurement.
FAMILIES = ("stepped", "shape_shift")


def draw(mechanism: str, count: int, seed: int, reverse: bool = False) -> Corpus:
    if mechanism in FAMILIES:
        only_causal = dict.fromkeys(("experiment", "confounded", "independent"), 0)
        wide = {"unseen_families": {mechanism: 1}, "structures": only_causal}
        mother = Mother.parse(
            {"rows": {"fewest": 200, "typical": 400, "most": 800}, "wide": wide}, ""
        )
        drawn = mother.sample(count, seed, "unseen")
        pairs, signs = list(drawn.pairs), label_signs(drawn.labels)
    else:
        rng = np.random.default_rng([seed, list(MECHANISMS).index(mechanism)])
        cause, effect = MECHANISMS[mechanism]
        signs, pairs = rng.choice([-1, 1], count), []
        for sign in signs:
            x = CAUSES[cause](rng, int(rng.integers(200, 600)))
            y = effect(rng, x, rng.uniform(0.7, 1.3) * rng.normal(size=len(x))).astype(float)
            pairs.append(Pair(np.column_stack((x, y)[::sign]), str(len(pairs))))
    groups = [f"{mechanism} {number}" for number in range(count)]
    return Corpus.of(pairs, -signs if reverse else signs, groups=groups)


class Workspace:
    def __init__(self) -> None:
        self.champion = restore(MODELS / "hybrid")
        self.folder = variant_folder("hybrid", read_json(RESULTS / "hybrid/tuned.json")["embed"])
        real, featurizer = read_corpus(REAL / "train"), self.champion.featurizer_
        self.real = real_examples(featurizer, real, 0), origins_of(real, load_split(REAL / "train"))
        self.limits = read_limits(Path.cwd(), "pairs")
        gate_set = self.limits.gate_set.frozen(Tracker(), "pairs")
        self.evidence = Evidence(gate_set, read_corpus(REAL / "test"))

    def challenger(self, own: Corpus) -> Learner:
        featurizer, splits = self.champion.featurizer_, ("train", "calibration", "validation")
        embedded = embed_own(split(own, Shares().model_dump(), 0), featurizer, *splits)
        width = len(featurizer.get_feature_names_out())
        training, calibration, validation = (
            read_examples(self.folder / name, width, embedded, "pairs") for name in splits
        )
        model = clone(self.champion).fit_embedded(featurizer, training)
        return with_examples(model.calibrate_embedded(calibration), *self.real, validation, 0)

    def trial(self, own: Corpus, fresh: Corpus) -> tuple[float, float, list[str]]:
        """Return the champion's and the challenger's accuracy, and the gates that fail."""
        models = [self.challenger(own), self.champion]
        gates, _ = compare("pairs", models, self.evidence._replace(learned=own), self.limits, True)
        signs = label_signs(fresh.labels)
        after, before = (np.mean(m.causation_score(fresh.pairs) * signs > 0) for m in models)
        return before, after, [gate.name for gate in gates if not gate.passed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, nargs="+", default=[50, 200, 800])
    parser.add_argument(
        "--beside", type=int, default=0, help="true labels of each other mechanism to mix in"
    )
    options, workspace, names = parser.parse_args(), Workspace(), [*MECHANISMS, *FAMILIES]
    outcomes = defaultdict(list)
    for name in names:
        others = [
            draw(other, options.beside, 3) for other in names if options.beside and other != name
        ]
        for count in options.labels:
            for kind in ("reversed", "true"):
                own = Corpus.concatenate([draw(name, count, 1, kind == "reversed"), *others])
                before, after, failed = workspace.trial(own, draw(name, 200, 2))
                verdict = "; ".join(failed) or "passes"
                print(
                    f"{name:12} {count:4} {kind:9} {before:.2f} to {after:.2f}  {verdict}",
                    flush=True,
                )
                if kind == "true":
                    outcomes["Trained on true labels, and passed"].append(not failed)
                elif before - after >= MUCH_WORSE:
                    outcomes["Much worse after reversed labels, and refused"].append(bool(failed))
    for title, found in outcomes.items():
        low, high = wilson_interval(sum(found) / len(found), len(found))
        print(f"{title}: {sum(found)} of {len(found)} ({low:.0%} to {high:.0%})")


if __name__ == "__main__":
    main()
