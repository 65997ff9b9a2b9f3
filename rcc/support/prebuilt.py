"""Loads the machine code that the package's build made, so that a verdict needs no Numba.

`tools/build_kernels.py` writes it. It is used only on a processor that it was built for, with
libraries of the same binary interface, and while every source file that it was built from is
unchanged. Otherwise Numba compiles the kernels.
"""

import ctypes
import hashlib
import json
import pickle
import platform
import re
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PACKAGE = Path(__file__).parents[1]
FOLDER = PACKAGE / "_built"
MANIFEST = "manifest.json"
# The levels of x86-64 for which code is built, the best first, with what each needs.
LEVELS = {
    "x86-64-v4": ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    "x86-64-v3": ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"),
}
_SCALARS = {"i8": ctypes.c_int64, "f8": ctypes.c_double}
_LOADING = threading.Lock()


class Parameter(NamedTuple):
    """An element type such as `f8`, and the number of axes: 0 for a plain number."""

    element: str
    axes: int


class _Failure(ctypes.Structure):
    """Numba's record of an exception: its class and arguments, pickled into the built code."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))

    def exception(self) -> Any:
        kind, arguments, _ = pickle.loads(ctypes.string_at(self.pickled, self.size))
        return kind(*arguments)


def parameters(signature: str) -> list[Parameter]:
    """Read a signature such as "f8[:, :], i8". Arrays are in C order."""
    found = re.findall(r"(\w+)(\[[:, ]+\])?", signature)
    return [Parameter(element, axes.count(":")) for element, axes in found]


def symbol(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def is_supported() -> bool:
    # Built code reads NumPy's array objects, which lie otherwise in a free-threaded Python.
    return (platform.system(), platform.machine(), object.__basicsize__) == ("Linux", "x86_64", 16)


def digest(source: str) -> str:
    return hashlib.sha256((PACKAGE / source).read_bytes()).hexdigest()


def libraries() -> dict[str, str]:
    """Return the part of each version within which the library keeps its binary interface.

    Built code reads NumPy's array objects, whose layout holds for a major version. llvmlite loads
    it, and may change its LLVM with any minor version.
    """
    import llvmlite

    return {
        "numpy": np.__version__.split(".")[0],
        "llvmlite": ".".join(llvmlite.__version__.split(".")[:2]),
    }


def is_current() -> bool:
    try:
        manifest = json.loads((FOLDER / MANIFEST).read_text())
        return manifest.get("libraries") == libraries() and all(
            digest(source) == recorded for source, recorded in manifest["sources"].items()
        )
    except OSError:
        return False


def find(function: Callable[..., Any], signature: str) -> Callable[..., bool] | None:
    """Return a function that runs the built kernel, or is false if its arguments do not fit."""
    with _LOADING:
        engine = _engine()
        address = engine and engine.get_function_address(symbol(function))
    if not address:
        return None
    declared = parameters(signature)
    types: list[Any] = [
        ctypes.py_object if axes else _SCALARS[element] for element, axes in declared
    ]
    native = ctypes.CFUNCTYPE(ctypes.c_void_p, *types)(address)
    arrays = [(i, np.dtype(element), axes) for i, (element, axes) in enumerate(declared) if axes]

    def run(*arguments: Any) -> bool:
        if len(arguments) != len(declared):
            return False
        for position, element, axes in arrays:
            array = arguments[position]
            fits = type(array) is np.ndarray and array.dtype == element and array.ndim == axes
            if not (fits and array.flags.c_contiguous and array.flags.aligned):
                return False
        if failure := native(*arguments):
            raise _Failure.from_address(failure).exception()
        return True

    return run


@cache
def _engine() -> Any:
    if not (is_supported() and is_current()):
        return None
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features()
    for level, needed in LEVELS.items():
        if all(map(features.get, needed)):
            machine = llvm.Target.from_default_triple().create_target_machine()
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
            engine.add_object_file(str(FOLDER / f"{level}.o"))
            engine.finalize_object()
            return engine
    return None
