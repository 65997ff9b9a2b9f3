"""Sets up the processes that the product owns: quick to start, quiet, and off the network."""

import atexit
import gc
import os

_OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SKIP_PIP_REQUIREMENTS_CHECK": "true",
    "DVC_NO_ANALYTICS": "1",
}
_UNLESS_SET = {
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
}

_is_own = False


def own_environment() -> dict[str, str]:
    """Return the environment for a process that the product starts."""
    return _UNLESS_SET | dict(os.environ) | _OFFLINE


def own_this_process() -> None:
    """For a command or a stage, before MLflow loads. Library code leaves the caller's alone."""
    global _is_own
    _is_own = True
    os.environ.update(own_environment())
    # Importing the numerical libraries makes a great many objects and little garbage. Searching
    # them for cycles, then and at exit, would be a quarter of a short command's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def is_own_process() -> bool:
    return _is_own
