"""The entry point that MLflow stores with each version, as code in place of a pickle."""

from importlib import import_module
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext
from pydantic import BaseModel

import rcc


class Pair(BaseModel):
    x: list[Any]
    y: list[Any]


class CausationModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        for plugin in (context.model_config or {}).get("plugins", []):
            import_module(plugin)
        self.model = rcc.load(context.artifacts["model"])

    def predict(  # type: ignore[override]
        self, context: PythonModelContext, model_input: list[Pair], params: None = None
    ) -> list[dict[str, Any]]:
        pairs = [(pair.x, pair.y) for pair in model_input]
        return [verdict.to_dict() for verdict in rcc.infer_all(pairs, model=self.model)]


set_model(CausationModel())
