"""The one way to LightGBM, which only training needs."""

from typing import Any

from rcc.errors import InputError
from rcc.support.compiled import thread_count

# The same data and seed then give the same trees.
REPEATABLE: dict[str, Any] = {"deterministic": True, "force_col_wise": True, "verbosity": -1}


def import_lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        # Its wheels link to an OpenMP library that they do not ship.
        raise InputError(
            "Training needs LightGBM, which cannot load without the OpenMP library. On macOS run "
            "`brew install libomp`; on Debian or Ubuntu, `apt install libgomp1`. "
            f"The system said: {' '.join(str(error).split())}"
        ) from None
    return lightgbm


def train_booster(settings: dict[str, Any], rounds: int, *data: Any, **named: Any) -> Any:
    """`data` and `named` are the arguments of LightGBM's `Dataset`."""
    lightgbm = import_lightgbm()
    settings = settings | REPEATABLE | {"num_threads": thread_count()}
    return lightgbm.train(settings, lightgbm.Dataset(*data, params=settings, **named), rounds)
