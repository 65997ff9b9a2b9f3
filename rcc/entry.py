"""The two functions that a workspace's own files call. They keep working in every release."""

import sys
import warnings
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

from rcc.errors import InputError
from rcc.ops.pipeline.receipts import Outcome, Receipt
from rcc.plugins import named_plugins, use_plugins
from rcc.support.environment import own_this_process

__all__ = ["run_stage", "served_model"]

# Those that `dvc.yaml` marks `always_changed`.
_ALWAYS_RUN = ("fingerprint", "register")


def run_stage(name: str) -> None:
    """Run a stage of `dvc.yaml` in the current folder. Bad input ends the process with code 2.

    Parameters
    ----------
    name : str
        The stage, such as "embed". Its learner or study is taken from the command line.

    Examples
    --------
    A workspace's `pipelines/embed.py` does this:

    >>> from rcc.entry import run_stage
    >>> run_stage("embed")  # doctest: +SKIP
    """
    own_this_process()
    try:
        if name in _ALWAYS_RUN:
            _run_unless_settled(name)
        else:
            _run(name)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def served_model() -> Any:
    """Build the object that answers for the version which MLflow is logging or loading.

    Returns
    -------
    PythonModel
        MLflow's model. Its `predict` takes a list of the task's inputs, and gives a record each.

    Examples
    --------
    A workspace's `registry/model.py` does this:

    >>> from mlflow.models import set_model  # doctest: +SKIP
    >>> from rcc.entry import served_model
    >>> set_model(served_model())  # doctest: +SKIP
    """
    from mlflow.models import ModelConfig
    from mlflow.pyfunc.model import PythonModel, PythonModelContext

    from rcc import catalog
    from rcc.models.store import restore

    config = ModelConfig()
    use_plugins(config.get("plugins"), Path.cwd())
    task = catalog.task(config.get("task"))

    class ServedModel(PythonModel):
        def load_context(self, context: PythonModelContext) -> None:
            self.model = restore(Path(context.artifacts["model"]))

        def predict(  # type: ignore[override]
            self,
            context: PythonModelContext,
            model_input: list[task.input_type],  # type: ignore[name-defined]
            params: None = None,
        ) -> list[dict[str, Any]]:
            return list(task.answer(self.model, [dict(item) for item in model_input]))

    validated = ServedModel.predict

    # MLflow validates inside the class's `predict`, and takes no array for a list.
    @wraps(validated)
    def predict(self: Any, context: Any, model_input: Any, params: None = None) -> Any:
        if isinstance(model_input, list):
            model_input = [_arrays_as_lists(item) for item in model_input]
        return validated(self, context, model_input, params)

    ServedModel.predict = predict  # type: ignore[method-assign]
    return ServedModel()


def _arrays_as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _arrays_as_lists(one) for key, one in value.items()}
    if not hasattr(value, "tolist"):
        return value
    # `tolist` would turn dates into counts of nanoseconds.
    is_dates = getattr(getattr(value, "dtype", None), "kind", None) == "M"
    return (value.astype(str) if is_dates else value).tolist()


def _run_unless_settled(name: str) -> None:
    receipt = Receipt(name)
    if outcome := receipt.last_outcome():
        outcome.deliver()
        return
    outcome, has_warned = _run(name)
    # A plugin may read anything, and a warning should be seen again.
    if outcome and not has_warned and not named_plugins():
        receipt.keep(outcome)


def _run(name: str) -> tuple[Outcome | None, bool]:
    """Return what the stage returned, and whether it warned."""
    from rcc.ops.pipeline.params import load_params
    from rcc.ops.workspace import share_benchmarks

    shown = []

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        shown.append(message)
        print(f"warning: {message}", file=sys.stderr)

    share_benchmarks()
    warnings.showwarning = show
    outcome = import_module(f"rcc.ops.pipeline.stages.{name}").run(load_params(), *sys.argv[1:])
    return outcome, bool(shown)
