"""Trains a learner with its tuned settings, calibrates it, and lets it learn from real pairs."""

import time

from sklearn.base import clone

from rcc import catalog
from rcc.data.corpus import Embedded
from rcc.models.base import Model
from rcc.models.overlap import remember
from rcc.models.store import read_manifest, restore, save
from rcc.ops.paths import MANIFEST, MODELS, REAL, RESULTS, save_training_time, variant_folder
from rcc.ops.pipeline.own import embed_own, own_splits, private_pairs, read_examples
from rcc.ops.pipeline.params import Params, Plan
from rcc.support.files import hash_value, read_json


def run(params: Params, learner: str) -> None:
    plan, started = Plan.of(params, learner), time.time()
    tuned, corpus = read_json(RESULTS / learner / "tuned.json"), plan.manifest()
    folder = variant_folder(learner, tuned["embed"])
    featurizer = restore(folder / "featurizer")
    width, own = len(featurizer.get_feature_names_out()), own_splits(plan.task_name)

    def examples(split: str) -> Embedded:
        embedded = embed_own(own, featurizer, split)
        return read_examples(folder / split, width, embedded, plan.task_name)

    model: Model = catalog.make_learner(learner)
    classifier = catalog.make_classifier(learner, **{"random_state": params.seed, **tuned["train"]})
    model.set_params(featurizer=clone(featurizer), classifier=classifier)
    model.fit_embedded(featurizer, examples("train"))
    model.calibrate_embedded(examples("calibration"))
    if len(private := private_pairs(learner, own)):
        remember(model, private)
    real = read_json(REAL / MANIFEST) if catalog.recipe(learner).learns_real else None
    if real:
        model = plan.task.learn_real(model, REAL / "train", examples("validation"), params.seed)
        model.info_ |= {"real_hash": real["hash"], "real_pairs": real["counts"]["train"]}
    del corpus["format_version"]
    suffix = "-transductive" if corpus["transductive"] else ""
    both = hash_value([corpus["corpus_hash"], real["hash"]]) if real else corpus["corpus_hash"]
    model.info_ |= {
        "name": f"{learner}-{both[:8]}{suffix}",
        "feature_seed": tuned["embed"].get("random_state", params.seed),
        **corpus,
        **tuned["embed"],
        **tuned["train"],
    }
    save(model, MODELS / learner)
    save_training_time(read_manifest(MODELS / learner)["checksum"], started, time.time())
