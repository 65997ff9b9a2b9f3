"""Embeds both orientations of each simulated example, once for each featurizer setting."""

from pathlib import Path
from typing import Any

from rcc import catalog
from rcc.data.shards.embeddings import write_embedding
from rcc.data.shards.store import shards
from rcc.models.store import save
from rcc.ops.paths import EMBEDDINGS, variant_folder
from rcc.ops.pipeline.own import own_splits
from rcc.ops.pipeline.params import Params, Plan
from rcc.ops.pipeline.space import combinations
from rcc.support.files import staged_folder
from rcc.support.jobs import run_jobs

SPLITS = ("train", "validation", "calibration")


def run(params: Params, learner: str) -> None:
    plan = Plan.of(params, learner)
    with staged_folder(EMBEDDINGS / learner) as staging:
        featurizers = {}
        for settings in combinations(plan.embed):
            folder = staging.resolve() / variant_folder(learner, settings).name
            blank = catalog.make_featurizer(learner, **{"random_state": params.seed, **settings})
            if (plan.corpus / "train").is_dir():
                sample = plan.task.read_for_fitting(blank, shards(plan.corpus / "train"))
            else:
                sample = own_splits(plan.task_name)["train"][: blank.fit_pairs]
            featurizers[folder] = plan.task.fit_featurizer(blank, sample)
            save(featurizers[folder], folder / "featurizer")
        paths = [shard for shard in shards(plan.corpus) if shard.parent.name in SPLITS]
        jobs = [(plan.task_name, path.resolve(), featurizers) for path in paths]
        list(run_jobs(embed_shard, jobs, "Embedding", params.scheduler))


def embed_shard(task_name: str, path: Path, featurizers: dict[Path, Any]) -> None:
    task = catalog.task(task_name)
    corpus = task.read(path)
    for folder, featurizer in featurizers.items():
        examples = task.embed(featurizer, corpus)
        numbered = [f"{path.stem}-{number}" for number in range(len(examples))]
        write_embedding(
            numbered if examples.ids is None else examples.ids,
            examples,
            len(featurizer.get_feature_names_out()),
            folder / path.parent.name / path.name,
            task.labels,
        )
