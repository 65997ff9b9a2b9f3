"""Embeds both orientations of each pair, once for every choice of featurizer settings."""

from pathlib import Path

from joblib import Parallel, delayed

from pipelines.stage import CORPUS, EMBEDDINGS, run_stage, variant_folder
from rcc import catalog
from rcc.corpus import Corpus
from rcc.data.corpus_store import read_corpus, shards
from rcc.data.embedding_store import write_embedding
from rcc.features.base import Featurizer
from rcc.features.embed import embed
from rcc.files import staged_folder
from rcc.mlops.params import Params
from rcc.mlops.space import combinations
from rcc.model.store import save
from rcc.progress import progress

SPLITS = ("train", "validation", "calibration")


def main(params: Params, learner: str) -> None:
    sample = first_pairs(catalog.make_featurizer(learner).fit_pairs)
    with staged_folder(EMBEDDINGS / learner) as staging:
        featurizers = {}
        for settings in combinations(params.embed[learner]):
            folder = staging / variant_folder(learner, settings).name
            featurizer = catalog.make_featurizer(
                learner, **{"random_state": params.seed, **settings}
            )
            featurizers[folder] = featurizer.fit(sample.pairs, sample.labels)
            save(featurizer, folder / "featurizer")
        paths = [shard for split in SPLITS for shard in shards(CORPUS / split)]
        parallel = Parallel(-1 if len(paths) > 8 else 1, return_as="generator")
        jobs = (delayed(embed_shard)(path, featurizers) for path in paths)
        for _ in progress(parallel(jobs), "Embedding", len(paths)):
            pass


def first_pairs(count: int) -> Corpus:
    parts: list[Corpus] = []
    for shard in shards(CORPUS / "train"):
        if sum(map(len, parts)) < count:
            parts.append(read_corpus(shard))
    return Corpus.concatenate(parts)[:count]


def embed_shard(path: Path, featurizers: dict[Path, Featurizer]) -> None:
    corpus = read_corpus(path)
    for folder, featurizer in featurizers.items():
        width = len(featurizer.get_feature_names_out())
        write_embedding(
            corpus, embed(featurizer, corpus), width, folder / path.parent.name / path.name
        )


if __name__ == "__main__":
    run_stage(main)
