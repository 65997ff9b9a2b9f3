"""The second stage, trained as the pipeline trains it, on a user's own labelled tables."""

from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc import catalog
from rcc.models.store import bundled
from rcc.ops.paths import REAL
from rcc.ops.pipeline.params import Real, load_params
from rcc.ops.pipeline.stages import harvest
from rcc.training.tasks.graph.evaluation import arrow_figures
from rcc.training.tasks.graph.real import LabelledTable


def test_arrows_are_scored_by_family():
    def table(family, *labels):
        pairs = np.array([[0, 1], [0, 2], [1, 2]])[: len(labels)]
        return LabelledTable(family, family, 0, [], pairs, np.array(labels))

    tables = [table("a", "forward", "backward", "confounded"), table("b", "forward")]
    arrows = [np.triu(np.ones((3, 3), bool), 1), ~np.eye(3, dtype=bool)]
    figures = arrow_figures(tables, arrows)
    assert figures["arrows_right"] == figures["causal_directed"] == 0.5
    assert figures["confounded_directed"] == 1
    assert arrow_figures(tables, arrows, by_family=False)["causal_directed"] == pytest.approx(2 / 3)


@pytest.mark.system
def test_it_learns_a_habit_of_real_tables_and_is_scored_on_other_families(tmp_path, monkeypatch):
    """Here the finer column is always the cause, which the first stage does not expect."""
    params = load_params()
    monkeypatch.chdir(tmp_path)
    rng, lines = np.random.default_rng(0), ["table,x,y,relation,fold"]
    for number in range(50):
        grade = rng.integers(6, size=80)
        size = np.round(grade + rng.normal(0, 1, 80), 1)
        pd.DataFrame({"size": size, "grade": grade, "other": rng.poisson(9, 80)}).to_csv(
            f"{number}.csv", index=False
        )
        lines.append(f"{number}.csv,size,grade,forward,{number % 5}")
    Path("labels.csv").write_text("\n".join(lines))
    real = Real(labels=["labels.csv"], validation_folds=[], test_folds=[0])
    harvest.run(params.model_copy(update={"real": real}))

    task, first = catalog.task("graph"), copy(bundled("graph"))
    first.real_stage_ = None
    rcc.save(task.learn_real(first, REAL / "train", None, 0), "model")
    before, after = (
        task.real_reports(model, REAL, ["test"])["test"].figures
        for model in (first, rcc.load("model"))
    )
    assert after["tables"] == 10
    assert after["f1"] > 0.8 > before["f1"]
