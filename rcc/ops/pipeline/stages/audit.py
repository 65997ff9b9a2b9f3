"""Checks the corpora of simulated and real pairs for leaks. It reports them, and stops nothing."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from rcc import catalog
from rcc.data.collections.capture_store import is_capture
from rcc.data.collections.reading import read_unlabelled
from rcc.data.options import ReadOptions
from rcc.data.shards.store import shards
from rcc.ops.paths import AUDIT, MANIFEST, REAL, write_figures
from rcc.ops.pipeline.own import own_splits
from rcc.ops.pipeline.params import Params
from rcc.support.files import read_json
from rcc.training.audit.audit import Audit, read_splits, run_audit
from rcc.training.audit.shortcuts import FEWEST_PAIRS

# Real causes and effects differ in these, and so does any corpus that is like them.
_EXPECTED = {"marginals", "distinct_values", "variable_types"}


def run(params: Params) -> None:
    corpus, own = Path(catalog.task_entry(catalog.DEFAULT_TASK).corpus), params.audit.unlabelled
    (AUDIT / "pictures").mkdir(parents=True, exist_ok=True)
    if not (corpus / MANIFEST).exists():
        print("No learner of pairs is listed, so there is nothing to audit.")
        write_figures(AUDIT / "audit.json", {})
        return
    unlabelled = read_unlabelled(own, ReadOptions()) if own else None
    if own and unlabelled and is_capture(own):
        # The findings go to Git and MLflow, from where no id can be erased.
        unlabelled = (replace(pair, id=str(place)) for place, pair in enumerate(unlabelled, 1))
    simulated = read_splits([corpus], ReadOptions()) if shards(corpus) else ()
    audit = run_audit(
        chain(own_splits(catalog.DEFAULT_TASK).items(), simulated),
        unlabelled,
        params.audit,
        params.seed,
    )
    print(_told("Training corpus", audit))
    audit.save(AUDIT / "pictures" / "audit.png")
    corpus_hash = read_json(corpus / MANIFEST)["corpus_hash"]
    figures = audit.to_dict() | {"corpus_hash": corpus_hash}
    if (real := read_json(REAL / MANIFEST)) and sum(real["counts"].values()) >= FEWEST_PAIRS:
        audit = run_audit(read_splits([REAL], ReadOptions()), None, params.audit, params.seed)
        print(_told("Real pairs", audit))
        audit.save(AUDIT / "pictures" / "real.png")
        figures["real"] = audit.to_dict()
    write_figures(AUDIT / "audit.json", figures)


def _told(title: str, audit: Audit) -> str:
    if not audit.leaks:
        return f"{title}: {audit}"
    if any(leak["check"] not in _EXPECTED for leak in audit.leaks):
        return f"{title}: {audit}\n  Such a leak flatters scores. It stops nothing."
    lead = (
        f"{title}: as in real tables, each column alone gives some of the answer away. "
        "`evaluate` has a control for that."
    )
    return "\n  ".join([lead, *(leak["message"] for leak in audit.leaks)])
