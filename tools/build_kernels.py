"""Compiles a verdict's kernels ahead of time: `python -m tools.build_kernels`.

It needs Numba and no compiler. Building the package runs it, and so should whoever edits a kernel;
until then, that checkout compiles them at their first use.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from rcc.support import prebuilt
from rcc.support.compiled import Kernel

MODULES = (
    "rcc.models.features.hybrid",
    "rcc.models.features.kernel_mean.fourier_kernels",
    "rcc.models.features.canonical",
    "rcc.models.features.measures.marginal",
    "rcc.stats.ranks",
    "rcc.stats.normal",
    "rcc.models.classifiers.trees",
    "rcc.models.graph.orders",
)
# LLVM would otherwise use half of each AVX-512 register.
_TUNING = "-prefer-256-bit"
# All that built code may call. Anything else would need Numba at run time.
_C_LIBRARY = {"malloc", "free", "asinh", "frexp", "ldexp", "pow", "log", "exp", "sqrt"}
# Numba's allocator. A block starts with its reference count, and its fourth word is the data.
_RUNTIME = """
declare ptr @malloc(i64)
declare void @free(ptr)
declare double @frexp(double, ptr)
declare double @ldexp(double, i32)
define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %align) {
  %total = add i64 %size, 128
  %block = call ptr @malloc(i64 %total)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %fill
fill:
  %start = ptrtoint ptr %block to i64
  %slack = and i64 %start, 63
  %offset = sub i64 128, %slack
  %data = getelementptr i8, ptr %block, i64 %offset
  %field = getelementptr i64, ptr %block, i64 3
  store i64 1, ptr %block
  store ptr %data, ptr %field
  br label %done
done:
  ret ptr %block
}
define void @NRT_MemInfo_call_dtor(ptr %block) {
  call void @free(ptr %block)
  ret void
}
define double @numba_frexp(double %value, ptr %exponent) {
  %result = call double @frexp(double %value, ptr %exponent)
  ret double %result
}
define double @numba_ldexp(double %value, i32 %exponent) {
  %result = call double @ldexp(double %value, i32 %exponent)
  ret double %result
}
"""
# Where NumPy's array object keeps these, in words.
_DATA, _SHAPE, _STRIDES = 2, 4, 5


def main() -> None:
    if len(sys.argv) > 1:
        _build_level(sys.argv[1])
    elif prebuilt.is_supported() and not prebuilt.is_current():
        _build_all()


def _build_all() -> None:
    prebuilt.FOLDER.mkdir(exist_ok=True)
    (prebuilt.FOLDER / prebuilt.MANIFEST).unlink(missing_ok=True)
    _entries()
    # Kernels take constants from other files too, so every module that they loaded counts.
    loaded = [module for name, module in sys.modules.items() if name.startswith("rcc.")]
    files = [
        *(Path(str(module.__file__)) for module in loaded),
        prebuilt.PACKAGE / "support/jit.py",
    ]
    names = sorted(file.relative_to(prebuilt.PACKAGE).as_posix() for file in files)
    sources = {name: prebuilt.digest(name) for name in names}
    # Numba takes its target from the environment, so each level has a process of its own.
    with tempfile.TemporaryDirectory() as cache:
        settings = {**os.environ, "NUMBA_CPU_FEATURES": _TUNING}
        builders = [
            subprocess.Popen(
                [sys.executable, "-m", "tools.build_kernels", level],
                env=settings | {"NUMBA_CPU_NAME": level, "NUMBA_CACHE_DIR": f"{cache}/{level}"},
            )
            for level in prebuilt.LEVELS
        ]
        codes = [builder.wait() for builder in builders]
    if any(codes):
        sys.exit("The kernels could not be built.")
    manifest = {"libraries": prebuilt.libraries(), "sources": sources}
    (prebuilt.FOLDER / prebuilt.MANIFEST).write_text(json.dumps(manifest, indent=2))


def _entries() -> list[Kernel]:
    found = (value for name in MODULES for value in vars(import_module(name)).values())
    return list({value: None for value in found if isinstance(value, Kernel) and value.signature})


def _build_level(level: str) -> None:
    from llvmlite import binding as llvm

    entries = _entries()
    texts = [text for entry in entries for text in _lowered(entry)]
    whole = llvm.parse_assembly(_RUNTIME)
    for text in texts:
        whole.link_in(llvm.parse_assembly(text))
    exported = {prebuilt.symbol(entry.__wrapped__) for entry in entries}
    for value in [*whole.functions, *whole.global_variables]:
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    target = llvm.Target.from_default_triple()
    machine = target.create_target_machine(level, _TUNING, opt=3, reloc="static", codemodel="large")
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(whole, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    outside = {v.name for v in [*whole.functions, *whole.global_variables] if v.is_declaration}
    if missing := {name for name in outside - _C_LIBRARY if not name.startswith("llvm.")}:
        sys.exit(f"A prebuilt kernel calls {sorted(missing)}, which only Numba has.")
    (prebuilt.FOLDER / f"{level}.o").write_bytes(machine.emit_object(whole))


def _lowered(entry: Kernel) -> tuple[str, str]:
    """Return the LLVM code of a kernel, and that of a function which calls it on NumPy arrays."""
    import numba

    from rcc.support.jit import dispatcher

    declared = prebuilt.parameters(str(entry.signature))
    types = tuple(
        numba.types.Array(getattr(numba, element), axes, "C") if axes else getattr(numba, element)
        for element, axes in declared
    )
    compiled = dispatcher(entry.__wrapped__, cached=False)
    compiled.compile(numba.void(*types))
    inner = compiled.overloads[types].fndesc.mangled_name
    return compiled.inspect_llvm(types), _caller(
        prebuilt.symbol(entry.__wrapped__), inner, declared
    )


def _caller(name: str, inner: str, declared: list[prebuilt.Parameter]) -> str:
    """Numba passes an array as its owner, parent, size, item size, data, shape and strides."""
    from llvmlite import ir

    word, status = ir.IntType(64), ir.IntType(32)
    pointer, scalars = ir.PointerType(), {"i8": word, "f8": ir.DoubleType()}
    module = ir.Module()
    given = [pointer if axes else scalars[element] for element, axes in declared]
    function = ir.Function(module, ir.FunctionType(pointer, given), name)
    code = ir.IRBuilder(function.append_basic_block())

    def field(address: Any, index: int, kind: Any) -> Any:
        return code.load(code.gep(address, [word(index)], source_etype=word), typ=kind)

    result, exception = code.alloca(word), code.alloca(word)
    arguments = [result, exception]
    for value, (element, axes) in zip(function.args, declared, strict=True):
        if not axes:
            arguments.append(value)
            continue
        shape, strides = (
            [field(field(value, place, pointer), axis, word) for axis in range(axes)]
            for place in (_SHAPE, _STRIDES)
        )
        size = shape[0]
        for length in shape[1:]:
            size = code.mul(size, length)
        data, null = field(value, _DATA, pointer), pointer(None)
        arguments += [null, null, size, word(int(element[1:])), data, *shape, *strides]
    callee = ir.Function(module, ir.FunctionType(status, [a.type for a in arguments]), inner)
    # Numba returns 0, or -2 for None; any other code is an exception, whose record we return.
    returned = code.call(callee, arguments)
    failed = code.and_(*(code.icmp_signed("!=", returned, status(fine)) for fine in (0, -2)))
    code.ret(code.select(failed, field(exception, 0, pointer), pointer(None)))
    return str(module)


if __name__ == "__main__":
    main()
