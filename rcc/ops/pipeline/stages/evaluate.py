"""Scores the saved model on its corpus's held-out splits, and on the benchmarks that are here."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from rcc.data.collections.public import data_folder
from rcc.data.corpus import Corpus
from rcc.errors import InputError
from rcc.models.store import restore
from rcc.ops.paths import MODELS, REAL, RESULTS, write_figures
from rcc.ops.pipeline.own import own_splits
from rcc.ops.pipeline.params import Params, Plan
from rcc.support.drawing import save_picture
from rcc.support.files import staged_folder, write_text
from rcc.training.plots import CURVES, as_csv

SPLITS = ("validation", "test", "unseen")
_REAL_NAMES = {"test": "real", "validation": "real_validation"}


def run(params: Params, learner: str) -> None:
    plan, model = Plan.of(params, learner), restore(MODELS / learner)
    task, transductive = plan.task, model.info_["transductive"]
    splits = {split: plan.corpus / split for split in SPLITS if (plan.corpus / split).is_dir()}
    benchmarks = task.benchmarks()
    readers: dict[str, Callable[[], Any]]
    readers = {name: partial(task.read, path) for name, path in splits.items()}
    own = own_splits(plan.task_name)
    if "validation" in own:
        simulated = [readers["validation"]()] if "validation" in readers else []
        readers["validation"] = partial(Corpus.concatenate, [own["validation"], *simulated])
    if "test" in own:
        # Apart, so that no label can move the score by which versions are compared.
        readers["own" if "test" in readers else "test"] = lambda: own["test"]
    readers |= {name: partial(task.read_benchmark, p) for name, p in benchmarks.items() if p}
    real_splits = [split for split in _REAL_NAMES if (REAL / split).is_dir()]
    real = task.real_reports(model, REAL, real_splits) if real_splits else {}
    reports = chain(
        ((_REAL_NAMES[split], report) for split, report in real.items()),
        ((name, task.report(model, read())) for name, read in readers.items()),
    )
    title = f"{learner} (transductive)" if transductive else learner
    figures: dict[str, Any] = {}
    with staged_folder(RESULTS / learner / "pictures") as pictures:
        for name, report in reports:
            figures[name] = report.figures
            if (score := report.figures[task.metric]) is None:
                if name == "own":
                    continue
                raise InputError(f"No item of {name} has a label that can be scored.")
            # A single known graph has no interval.
            interval = report.figures.get(f"{task.metric}_interval")
            spread = " ({:.3f} to {:.3f})".format(*interval) if interval else ""
            print(f"{title} on {name}: {task.metric} {score:.3f}{spread}")
            if name == "real":
                _print_strata(report.figures.get("strata", {}))
                _print_sources(report.figures.get("sources", {}))
            if report.draw and not name.endswith("validation"):
                draw = partial(report.draw, f"{title} on {name}", learner)
                save_picture(draw, pictures / f"{name}.png")
            if name == "test":
                for curve, axes in CURVES.items():
                    points = report.curves.get(curve, dict.fromkeys(axes, ()))
                    write_text(RESULTS / learner / "curves" / f"{curve}.csv", as_csv(points))
    if absent := ", ".join(name for name, path in benchmarks.items() if not path):
        print(f"Not scored, absent from {data_folder()} (set RCC_DATA_DIR): {absent}")
    figures |= {"transductive": transductive, "absent_benchmarks": absent}
    write_figures(RESULTS / learner / "metrics.json", figures)


def _print_strata(strata: dict[str, dict[str, Any]]) -> None:
    for name, found in strata.items():
        print(
            f"  {name}, {found['causal_pairs']} pairs: {found['accuracy']:.3f}; "
            f"each column alone gives {found['marginals_only']:.3f}"
        )


def _print_sources(sources: dict[str, dict[str, Any]]) -> None:
    for name, found in sources.items():
        right = f", {found['claims_right']:.0%} of them rightly" if "claims_right" in found else ""
        print(f"  from {name}: it claims {found.get('claimed', 0):.0%} of causal pairs{right}")
