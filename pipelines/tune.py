"""Chooses a learner's settings on the validation split."""

from dataclasses import replace
from typing import Any

from pipelines.stage import CORPUS_MANIFEST, FINGERPRINTS, RESULTS, run_stage, variant_folder
from rcc.data.embedding_store import read_embedding
from rcc.embedded import Embedded
from rcc.files import read_json, write_json
from rcc.mlops.params import Params
from rcc.mlops.space import Range, Space, starting_point
from rcc.model.store import restore


def main(params: Params, learner: str) -> None:
    space: Space = {**params.embed[learner], **params.train[learner]}
    searched = params.tune.trials and any(isinstance(s, list | Range) for s in space.values())
    best = search(params, learner) if searched else starting_point(space)
    tuned = {
        "embed": {key: best[key] for key in params.embed[learner]},
        "train": {key: best[key] for key in params.train[learner]},
    }
    write_json(RESULTS / learner / "tuned.json", tuned)


def search(params: Params, learner: str) -> dict[str, Any]:
    from rcc.mlops.tracking import Tracker
    from rcc.mlops.tuning import Search

    def read(settings: dict[str, Any]) -> tuple[Embedded, Embedded]:
        folder = variant_folder(learner, settings)
        names = tuple(map(str, restore(folder / "featurizer").get_feature_names_out()))
        training = read_embedding(folder / "train", len(names), params.tune.pairs)
        return replace(training, names=names), read_embedding(folder / "validation", len(names))

    inputs = [
        [read_json(FINGERPRINTS / f"{stage}-{learner}.json") for stage in ("embed", "tune")],
        params.model_dump(include={"embed": {learner}, "train": {learner}, "tune": {"pairs"}}),
    ]
    corpus_hash = read_json(CORPUS_MANIFEST)["corpus_hash"]
    plan = Search(
        learner, params.embed[learner], params.train[learner], read, params.seed, corpus_hash
    )
    return plan.run(Tracker(), params.tune.trials, inputs)


if __name__ == "__main__":
    run_stage(main)
