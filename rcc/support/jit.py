"""Compiles a kernel with Numba at its first use, and caches it under a digest of its code."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from rcc.support.environment import is_own_process

# Their functions count by name alone: Numba has its own versions of them.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy", "scipy"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}


def reachable_digest(value: Any) -> str:
    """Hash loaded code and values, not files: comments and unrelated edits change nothing."""
    return hashlib.sha256("\0".join(_describe(value, (), set())).encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """Yield texts that are the same in every process. `names` are those that the user reads."""
    yield type(value).__name__
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        yield str(getattr(value, "__name__", ""))
        if isinstance(value, ModuleType | FunctionType | type):
            visit = (value, () if isinstance(value, FunctionType) else names)
            if visit in seen or _is_from_library(value):
                return
            seen.add(visit)
        if isinstance(value, FunctionType):
            names = _names(value.__code__)
        for part in _parts(value, names):
            yield from _describe(part, names, seen)
        yield "end"


def _parts(value: Any, names: tuple[str, ...]) -> list[Any]:
    if isinstance(value, FunctionType):
        used = {name: value.__globals__[name] for name in names if name in value.__globals__}
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, ModuleType | type):
        used = {name: vars(value)[name] for name in names if name in vars(value)}
        return [used, getattr(value, "_fields", ())]
    if isinstance(value, Enum):
        return [value.value]
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple):
        return [*value, *getattr(value, "_fields", ())]
    # Kernels and intrinsics wrap a Python function.
    return [
        getattr(value, name) for name in ("__wrapped__", "targetoptions") if hasattr(value, name)
    ]


def _names(code: CodeType) -> tuple[str, ...]:
    """Return the globals and attributes that the code and its inner functions read."""
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
    return (*code.co_names, *inner)


def _is_from_library(value: ModuleType | FunctionType | type) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0] in _LIBRARIES


class _KernelCache(FunctionCache):
    """Numba watches only a kernel's own file, yet builds in helpers and constants from others."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._built_from = (function, _OPTIONS)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        # Numba asks at a kernel's first call, so importing costs nothing and every helper exists.
        return (*super()._index_key(sig, codegen), reachable_digest(self._built_from))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := super().load_overload(sig, target_context)) is None:
            _explain_the_wait()
        return found


def dispatcher(function: Callable[..., Any], cached: bool = True) -> Any:
    compiled = numba.njit(**_OPTIONS)(function)
    # It raises where neither the install nor the user's cache folder is writable.
    with suppress(RuntimeError):
        if cached:
            compiled._cache = _KernelCache(function)
    return compiled


def intrinsic_type(function: Callable[..., Any]) -> Any:
    defined = intrinsic(function)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(defined)


@cache
def _explain_the_wait() -> None:
    if sys.stderr is not None and (is_own_process() or sys.stderr.isatty()):
        print("Compiling for this machine. It happens once, and takes seconds.", file=sys.stderr)
