"""Searches a learner's featurizer and classifier settings together."""

import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import optuna
from mlflow.exceptions import MlflowException
from optuna.trial import FrozenTrial, TrialState

from rcc import catalog
from rcc.data.corpus import Embedded
from rcc.ops.paths import STORE
from rcc.ops.pipeline.space import Grid, Space, starting_point, suggest
from rcc.ops.pipeline.study import (
    best_trial,
    fail_killed_trials,
    finished_trials,
    open_study,
    run_trials,
)
from rcc.ops.tracking import DESCRIPTION, Tracker, numbers, simulated, used_for
from rcc.support.files import hash_value
from rcc.support.jobs import run_jobs
from rcc.training.evaluation import Report

# A trial first trains on this share of the pairs, and is pruned if it trails the median.
_TRYOUT_SHARE = 0.25
_PICTURE = "plots/validation.png"
# The objective comes first, as the UI compares runs by whichever metric was logged first.
_HEADLINE = (
    "log_loss",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "bidirectional_auc",
    "calibration_error",
)


def log_summary(
    tracker: Tracker, run: str, study: optuna.Study, learner: str, defaults: Mapping[str, Any]
) -> None:
    trials = finished_trials(study)
    numbers = {trial.number: count for count, trial in enumerate(trials, 1)}
    numbers |= {t.number: t.user_attrs["count"] for t in trials if "count" in t.user_attrs}
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    best = best_trial(study, len(trials))
    winner, loss = f"{learner} trial {numbers[best.number]}", best.values[0]
    figures = {"log_loss": loss}
    story = (
        f"A search for the settings of `{learner}`, with {len(complete)} complete and "
        f"{len(trials) - len(complete)} pruned trials. The winner is **{winner}**, "
        f"with a log loss of {loss:.4f} on the validation split."
    )
    # In a shared study, another worker may still be trying the defaults.
    if first := next((t for t in complete if t.params.items() <= defaults.items()), None):
        gain = first.values[0] - loss
        figures |= {"default_log_loss": first.values[0], "gain_over_defaults": gain}
        story += (
            f" That is {gain:.4f} below the defaults' {first.values[0]:.4f}. The same split chose "
            "the winner, so expect a smaller gain on new data."
            if gain
            else " It has the default settings: no other trial beat them."
        )
    tracker.log(run, {"winner": winner}, {"validation": figures})
    tracker.client.set_tag(run, DESCRIPTION, story)
    tracker.log_tables(run, {"trials": [_row(t, numbers[t.number], best) for t in trials]})
    _log_pictures(tracker, run, study, numbers, len(complete))


def _row(trial: FrozenTrial, number: int, best: FrozenTrial) -> dict[str, Any]:
    pruned = trial.state == TrialState.PRUNED
    return {
        "trial": number,
        "outcome": "pruned" if pruned else "winner" if trial.number == best.number else "complete",
        # Optuna gives a pruned trial its tryout's loss, which comes from less data.
        "validation.log_loss": None if pruned else trial.value,
        "tryout.log_loss": trial.intermediate_values.get(0),
        **trial.params,
    }


def _log_pictures(
    tracker: Tracker, run: str, study: optuna.Study, numbers: dict[int, int], complete: int
) -> None:
    from matplotlib import pyplot, rc_context
    from optuna.visualization.matplotlib import plot_optimization_history, plot_param_importances

    # Optuna sets a global style, and calls these plots experimental.
    with rc_context(), warnings.catch_warnings(action="ignore"):
        history = plot_optimization_history(study, target_name="Validation log loss")
        shown = sorted(numbers)[:: 1 + len(numbers) // 15]
        history.set_xticks(shown, [str(numbers[number]) for number in shown])
        history.set_title("The trials that were not pruned")
        pictures = {"history": history}
        if complete > 1:
            pictures["importance"] = plot_param_importances(study)
            title = f"Importance of each setting, from {complete} complete trials"
            pictures["importance"].set_title(title, loc="left")
        for name, axes in pictures.items():
            options = {"bbox_inches": "tight"}
            tracker.client.log_figure(run, axes.figure, f"plots/{name}.png", save_kwargs=options)
            pyplot.close(axes.get_figure(root=True))


@dataclass(frozen=True)
class Search:
    """`read` gives the training and validation embeddings for one choice from `grid`."""

    learner: str
    grid: Grid
    space: Space
    read: Callable[[dict[str, Any]], tuple[Embedded, Embedded]]
    seed: int
    corpus_hash: str
    scheduler: str | None = None

    def run(self, tracker: Tracker, trials: int, inputs: Any) -> dict[str, Any]:
        """Return the best settings. A study resumes as long as `inputs` stay the same."""
        name = f"{self.learner}-{hash_value([inputs, self.seed, self.corpus_hash])[:16]}"
        tags = {"learner": self.learner, "study": name, "corpus_hash": self.corpus_hash}
        with tracker.lock(name):
            study = open_study(tracker.root / STORE / "studies", name)
            if len(finished_trials(study)) < trials:
                tracker.close_killed_runs("study", name)
                for killed in fail_killed_trials(study):
                    for run in killed.user_attrs.get("open_runs", []):
                        tracker.close_killed_run(run)
                about = {DESCRIPTION: f"An unfinished search for the settings of `{self.learner}`."}
                with tracker.run(f"tune {self.learner}", tags | about) as parent:
                    self._log_datasets(tracker, parent)
                    self._search(study, trials, tracker, tags | {"mlflow.parentRunId": parent})
                    best = best_trial(study, trials)
                    tracker.log(parent, self._logged(best.params) | {"trials": trials}, {})
                    defaults = starting_point(self._joint_space)
                    log_summary(tracker, parent, study, self.learner, defaults)
                    _copy_picture(tracker, best.user_attrs["run"], parent)
        return starting_point(self._joint_space) | best_trial(study, trials).params

    @property
    def _joint_space(self) -> Space:
        return {**self.grid, **self.space}

    def _search(
        self, study: optuna.Study, trials: int, tracker: Tracker, tags: dict[str, str]
    ) -> None:
        def attempt(number: int, trial: optuna.Trial) -> float | None:
            settings = suggest(trial, self._joint_space)
            title = f"{self.learner} trial {number + 1}"
            with tracker.run(title, tags) as run:
                trial.set_user_attr("open_runs", [run, tags["mlflow.parentRunId"]])
                self._log_datasets(tracker, run)
                loss = self._try(trial, settings, tracker, run, title)
            trial.set_user_attr("run", run)
            trial.set_user_attr("count", number + 1)
            if loss is None:
                tracker.client.update_run(run, "KILLED", f"{title} (pruned)")
            return loss

        run_trials(study, trials, self.seed, starting_point(self._joint_space), attempt)

    def _try(
        self, trial: optuna.Trial, settings: dict[str, Any], tracker: Tracker, run: str, title: str
    ) -> float | None:
        """Run and log one trial. Return its loss, or None if it was pruned."""
        report, examples = self._attempt(settings, _TRYOUT_SHARE)
        tryout = report.figures["log_loss"]
        trial.report(tryout, step=0)
        about = (
            f"A trial of settings for `{self.learner}`. Its tryout trained on {examples:,} examples"
        )
        if pruned := bool(trial.should_prune()):
            about += " and trailed the median, so it was pruned. Compare it by `tryout.log_loss`."
            scored = {}
        else:
            report, examples = self._attempt(settings, 1)
            about += (
                f", and it then trained on {examples:,}. Lower `validation.log_loss` is better."
            )
            scored = numbers(report.figures)
        headline = {key: scored[key] for key in _HEADLINE if key in scored}
        params = self._logged(settings) | {"training_pairs": examples, "pruned": pruned}
        tracker.log(run, params, {"validation": headline, "tryout": {"log_loss": tryout}})
        tracker.client.set_tag(run, DESCRIPTION, about)
        if scored:
            rows = [{"set": "validation", "figure": key, "value": v} for key, v in scored.items()]
            tracker.log_tables(run, {"figures": rows})
        if report.draw:
            heading = f"{title}{', tryout only' * pruned}, validation split"
            tracker.client.log_figure(run, report.draw(heading, self.learner), _PICTURE)
        return scored.get("log_loss")

    def _log_datasets(self, tracker: Tracker, run: str) -> None:
        task = catalog.recipe(self.learner).task
        for context, split in (("training", "train"), ("eval", "validation")):
            tracker.client.log_inputs(
                run, used_for(context, simulated(task, split, self.corpus_hash))
            )

    def _attempt(self, settings: dict[str, Any], share: float) -> tuple[Report, int]:
        (result,) = run_jobs(self._validate, [(settings, share)], "Trial", self.scheduler)
        return result

    def _validate(self, settings: dict[str, Any], share: float) -> tuple[Report, int]:
        """Train on a share of the examples; return the validation's report, and their count."""
        training, validation = self.read({key: settings[key] for key in self.grid})
        training = training[: max(20, int(len(training) * share))]
        chosen = {key: settings[key] for key in self.space}
        classifier = catalog.make_classifier(self.learner, **{"random_state": self.seed, **chosen})
        task = catalog.task(catalog.recipe(self.learner).task)
        return task.validate(classifier.fit(training), validation), len(training)

    def _logged(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {
            "learner": self.learner,
            "seed": self.seed,
            "feature_seed": settings.get("random_state", self.seed),
            "corpus_hash": self.corpus_hash,
            **settings,
        }


def _copy_picture(tracker: Tracker, source: str, target: str) -> None:
    # A resumed study may have outlived the store that held its best trial.
    with tempfile.TemporaryDirectory() as scratch, suppress(MlflowException, OSError):
        picture = tracker.client.download_artifacts(source, _PICTURE, scratch)
        tracker.client.log_artifact(target, picture, "plots")
