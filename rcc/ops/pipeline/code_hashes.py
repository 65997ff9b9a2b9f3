"""Hashes of the code that a stage can reach. Comments, docstrings and layout do not count."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import grimp

from rcc.support.plugin_code import imported_by, plugin_parts, sources

_LIBRARY = Path(__file__).parents[2]
# These reach the whole library, yet hand a stage only values that its fingerprint holds anyway.
_NOT_FOLLOWED = ("rcc", "rcc.catalog", "rcc.extend", "rcc.ops.pipeline.params")


def code_hash(modules: Iterable[str], alone: Iterable[str] = ()) -> str:
    """Hash `modules` with all that they import of the library or a plugin, and `alone` without."""
    files = {_library_file(module) for module in alone}
    for module in modules:
        files |= _library_files(module) if _in_library(module) else _plugin_files(module)
    hashes = sorted(_meaning(file.read_bytes()) for file in files)
    return hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:16]


@cache
def _imports() -> grimp.ImportGraph:
    graph = grimp.build_graph("rcc", exclude_type_checking_imports=True, cache_dir=None)
    for module in _NOT_FOLLOWED:
        # Removing the module itself would take all that lies under it too.
        for importer in graph.find_modules_that_directly_import(module):
            graph.remove_import(importer=importer, imported=module)
    return graph


def _in_library(module: str) -> bool:
    return module.partition(".")[0] == "rcc"


def _library_files(module: str) -> set[Path]:
    if module in _NOT_FOLLOWED or module not in _imports().modules:
        return set()
    return {_library_file(name) for name in (module, *_imports().find_upstream_modules(module))}


def _library_file(module: str) -> Path:
    path = _LIBRARY.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _plugin_files(module: str) -> set[Path]:
    parts = plugin_parts(module)
    used = {name for part in parts for name in imported_by(part) if _in_library(name)}
    own = {file for part in parts for file in sources(part)}
    return own.union(*map(_library_files, used))


@cache
def _meaning(source: bytes) -> str:
    tree = ast.parse(source)
    scopes: list[ast.Module | ast.ClassDef | ast.FunctionDef] = [tree]
    for scope in scopes:
        if ast.get_docstring(scope, clean=False) is not None:
            del scope.body[0]
        scopes += [node for node in scope.body if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    # Unlike a dump of the tree, its text is the same under each version of Python.
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()
