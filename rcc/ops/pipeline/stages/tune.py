"""Chooses a learner's settings on the validation split."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rcc.data.corpus import Embedded
from rcc.ops.paths import FINGERPRINTS, RESULTS, variant_folder
from rcc.ops.pipeline.params import Params, Plan
from rcc.ops.pipeline.space import Range, Space, combinations, starting_point
from rcc.support.files import read_json, write_json

_RECEIPTS = Path("build/searches")


def run(params: Params, learner: str) -> None:
    plan = Plan.of(params, learner)
    space: Space = {**plan.embed, **plan.train}
    searched = plan.tune.trials and any(isinstance(s, list | Range) for s in space.values())
    best = _search(plan, params.seed, params.scheduler) if searched else starting_point(space)
    tuned = {
        "embed": {key: best[key] for key in plan.embed},
        "train": {key: best[key] for key in plan.train},
    }
    write_json(RESULTS / learner / "tuned.json", tuned)
    # A clone may bring `tuned.json` but never the trials. It lacks this file, so it searches.
    write_json(_RECEIPTS / f"{learner}.json", {"trials": plan.tune.trials if searched else 0})


def _search(plan: Plan, seed: int, scheduler: str | None) -> dict[str, Any]:
    from rcc.models.store import restore
    from rcc.ops.pipeline.own import embed_own, own_splits, read_examples
    from rcc.ops.pipeline.tuning import Search
    from rcc.ops.tracking import Tracker

    root, own, embedded = Path.cwd(), own_splits(plan.task_name), {}
    if "train" in own:
        own["train"] = own["train"][: plan.tune.pairs]
    for settings in combinations(plan.embed):
        folder = root / variant_folder(plan.learner, settings)
        featurizer = restore(folder / "featurizer")
        names = tuple(map(str, featurizer.get_feature_names_out()))
        embedded[folder] = names, embed_own(own, featurizer, "train", "validation")

    def read(settings: dict[str, Any]) -> tuple[Embedded, Embedded]:
        folder = root / variant_folder(plan.learner, settings)
        names, own = embedded[folder]
        training = read_examples(folder / "train", len(names), own, plan.task_name, plan.tune.pairs)
        validation = read_examples(folder / "validation", len(names), own, plan.task_name)
        return replace(training, names=names), validation

    # The number of trials is no input, so that a longer search resumes a shorter one.
    inputs = [
        read_json(FINGERPRINTS / f"{stage}-{plan.learner}.json")["inputs"]
        for stage in ("embed", "tune")
    ]
    corpus_hash = plan.manifest()["corpus_hash"]
    study = Search(plan.learner, plan.embed, plan.train, read, seed, corpus_hash, scheduler)
    return study.run(Tracker(), plan.tune.trials, inputs)
