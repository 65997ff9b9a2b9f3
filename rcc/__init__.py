"""Does X cause Y, and how sure can I be?

`__init__.pyi` lists the public names. They load on first use, so importing is instant.
"""

from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("rcc-causal")
    return _load(name)
