"""Runs one study of the theory, and records its figures and its picture."""

from importlib import import_module

from rcc.errors import InputError
from rcc.ops.paths import RESULTS, write_figures
from rcc.ops.pipeline.params import Params
from rcc.ops.tracking import DESCRIPTION, Tracker
from rcc.training.theory.settings import STUDIES


def run(params: Params, study: str) -> None:
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. Choose from {', '.join(STUDIES)}.")
    settings, tracker = getattr(params.theory, study), Tracker()
    tracker.close_killed_runs("theory", study)
    with tracker.run(f"theory {study}", {"theory": study}) as run_id:
        # Imported by name, so that a study's fingerprint leaves out the code of the others.
        findings = import_module(f"rcc.training.theory.{study}").run(settings, params.seed)
        picture = RESULTS / "theory" / f"{study}.png"
        write_figures(picture.with_suffix(".json"), findings.figures)
        findings.picture.savefig(picture)
        tracker.log(run_id, {"seed": params.seed, **settings.model_dump()}, findings.figures)
        tracker.client.log_artifact(run_id, str(picture), "plots")
        tracker.client.set_tag(run_id, DESCRIPTION, f"A study of the theory: {findings.headline}")
    print(f"{study}: {findings.headline}")
