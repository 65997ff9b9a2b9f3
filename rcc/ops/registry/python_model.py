"""What stock MLflow runs when it loads a version. It is stored as code, in place of a pickle."""

from pathlib import Path
from typing import Any

from mlflow.models import ModelConfig
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from rcc import catalog
from rcc.models.store.folder import restore
from rcc.plugins import use_plugins


def python_model() -> PythonModel:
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

    return ServedModel()
