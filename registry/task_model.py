"""The entry point that MLflow stores with each graph or arrow version."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import rcc
from rcc import catalog


class TaskModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.model = rcc.load(context.artifacts["model"])

    def predict(  # type: ignore[override]
        self, context: PythonModelContext, model_input: list[dict[str, Any]], params: None = None
    ) -> list[dict[str, Any]]:
        return catalog.task(self.model.task).answer(self.model, model_input)


set_model(TaskModel())
