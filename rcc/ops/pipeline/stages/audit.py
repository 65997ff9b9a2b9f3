"""Checks the corpora of simulated and real pairs for leaks. It reports them, and stops nothing."""

from pathlib import Path

from rcc import catalog
from rcc.data.collections.reading import read_unlabelled
from rcc.data.options import ReadOptions
from rcc.ops.paths import AUDIT, MANIFEST, REAL, write_figures
from rcc.ops.pipeline.params import Params
from rcc.support.files import read_json
from rcc.training.audit.audit import read_splits, run_audit
from rcc.training.audit.shortcuts import FEWEST_PAIRS


def run(params: Params) -> None:
    corpus, own = Path(catalog.task_entry(catalog.DEFAULT_TASK).corpus), params.audit.unlabelled
    (AUDIT / "pictures").mkdir(parents=True, exist_ok=True)
    if not (corpus / MANIFEST).exists():
        print("No learner of pairs is listed, so there is nothing to audit.")
        write_figures(AUDIT / "audit.json", {})
        return
    audit = run_audit(
        read_splits([corpus], ReadOptions()),
        read_unlabelled(own, ReadOptions()) if own else None,
        params.audit,
        params.seed,
    )
    print(audit)
    audit.save(AUDIT / "pictures" / "audit.png")
    corpus_hash = read_json(corpus / MANIFEST)["corpus_hash"]
    figures = audit.to_dict() | {"corpus_hash": corpus_hash}
    if (real := read_json(REAL / MANIFEST)) and sum(real["counts"].values()) >= FEWEST_PAIRS:
        audit = run_audit(read_splits([REAL], ReadOptions()), None, params.audit, params.seed)
        print(f"Real pairs: {audit}")
        audit.save(AUDIT / "pictures" / "real.png")
        figures["real"] = audit.to_dict()
    write_figures(AUDIT / "audit.json", figures)
