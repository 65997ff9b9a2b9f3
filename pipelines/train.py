"""Trains a learner with its tuned settings, and calibrates it."""

from sklearn.base import clone

from pipelines.stage import CORPUS_MANIFEST, MODELS, RESULTS, run_stage, variant_folder
from rcc import catalog
from rcc.data.embedding_store import read_embedding
from rcc.files import read_json
from rcc.learners.learner import Learner
from rcc.mlops.params import Params
from rcc.model.store import restore, save


def main(params: Params, learner: str) -> None:
    tuned, corpus = read_json(RESULTS / learner / "tuned.json"), read_json(CORPUS_MANIFEST)
    folder = variant_folder(learner, tuned["embed"])
    featurizer = restore(folder / "featurizer")
    width = len(featurizer.get_feature_names_out())
    classifier = catalog.make_classifier(learner, **{"random_state": params.seed, **tuned["train"]})

    model = Learner(clone(featurizer), classifier, learner)
    model.fit_embedded(featurizer, read_embedding(folder / "train", width))
    model.calibrate_embedded(read_embedding(folder / "calibration", width))
    model.info_ |= {
        "name": f"{learner}-{corpus['corpus_hash'][:8]}" + "-transductive" * corpus["transductive"],
        "feature_seed": tuned["embed"].get("random_state", params.seed),
        **{key: corpus[key] for key in ("seed", "corpus_hash", "transductive", "pairs", "mother")},
        **tuned["embed"],
        **tuned["train"],
    }
    save(model, MODELS / learner)


if __name__ == "__main__":
    run_stage(main)
