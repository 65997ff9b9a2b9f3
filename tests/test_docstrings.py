"""Each public name has a docstring, with its parameters and an example that is true."""

import dataclasses
import doctest
import inspect
import re
import sys
from importlib import import_module
from types import ModuleType

import pytest

from rcc import catalog
from rcc.simulate.mechanisms import MECHANISMS
from tests.conftest import ROOT, need_torch

MODULES = ("rcc", "rcc.extend", "rcc.entry", "rcc.compat.cdt")
PUBLIC = {
    f"{module}.{name}": getattr(import_module(module), name)
    for module in MODULES
    for name in import_module(module).__all__
}
# Users get these from a function, so their constructors are not public.
RESULTS = "Arrow Audit Benchmark Corpus Drift Effect Explanation Graph Pair Report Table Verdict"
RESULTS += " Diagnostic"
# These inherit theirs from Python or pydantic.
KINDS_OF_WARNING = [kind.__name__ for kind in import_module("rcc").InputWarning.__subclasses__()]
DERIVED = " ".join(["InputError InputWarning Relation Settings", *KINDS_OF_WARNING])
NEED_A_WORKSPACE = ("rcc.entry.run_stage", "rcc.entry.served_model")
REFERENCE = "\n".join(page.read_text() for page in (ROOT / "docs/reference").glob("*.md"))


def entries(thing, section):
    """Return the names that a section of a docstring gives a type and a description."""
    text = inspect.cleandoc(thing.__doc__ or "")
    found = re.search(rf"^{section}\n-+\n(.*?)(\n\n|\Z)", text, re.M | re.S)
    lines = re.findall(r"^(\S.*?) : .+\n    \S", found[1], re.M) if found else []
    return {name.lstrip("*") for line in lines for name in line.split(", ")}


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self"}


def promised_members():
    """Yield each class of docs/api.md's tables with the members that its row names."""
    page = (ROOT / "docs/api.md").read_text()
    for name, row in re.findall(r"^\| \[`\w+`\]\(reference/\w+\.md#([\w.]+)\) \|(.*)", page, re.M):
        if inspect.isclass(PUBLIC[name]):
            yield name, re.findall(r"`(\w+)`", row.split("|")[1])


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_in_the_reference_with_its_parameters(name):
    thing = PUBLIC[name]
    assert re.search(rf"^::: {re.escape(name)}$", REFERENCE, re.M)
    if thing.__name__ not in [*RESULTS.split(), *DERIVED.split()]:
        assert entries(thing, "Parameters") == parameters(thing)
    if inspect.isfunction(thing) and inspect.signature(thing).return_annotation is not None:
        assert "Returns\n" in thing.__doc__


@pytest.mark.parametrize("name", ["rcc.Verdict", "rcc.Arrow", "rcc.Effect"])
def test_every_field_of_an_answer_is_described(name):
    fields = {field.name for field in dataclasses.fields(PUBLIC[name])}
    assert fields <= entries(PUBLIC[name], "Attributes")


def test_every_promised_member_is_described():
    promised = dict(promised_members())
    assert {name for name, thing in PUBLIC.items() if inspect.isclass(thing)} == set(promised)
    for name, members in promised.items():
        for member in set(members) - entries(PUBLIC[name], "Attributes"):
            found = getattr(PUBLIC[name], member)
            assert found.__doc__, (name, member)
            if not isinstance(found, property):
                assert entries(found, "Parameters") == parameters(found), (name, member)


@pytest.fixture
def script(tmp_path, monkeypatch, brief):
    """The globals of a user's script in an empty folder. What it registers is forgotten after."""
    monkeypatch.chdir(tmp_path)
    module = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    registries = (MECHANISMS, catalog.COMPONENTS, catalog.LEARNERS, catalog.TASKS)
    before = [set(registry) for registry in registries]
    yield vars(module)
    for registry, names in zip(registries, before, strict=True):
        for name in registry.keys() - names:
            del registry[name]


@pytest.mark.parametrize("name", [n for n in PUBLIC if PUBLIC[n].__name__ not in KINDS_OF_WARNING])
def test_the_example_is_true(name, script, request, monkeypatch):
    if name == "rcc.compat.cdt.NCC":
        need_torch()
    if name == "rcc.compat.cdt.load_dataset":
        monkeypatch.setenv("RCC_DATA_DIR", str(request.getfixturevalue("public_data")))
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    example.globs = script
    assert example.examples
    result = doctest.DocTestRunner(verbose=False).run(example)
    assert not result.failed
    assert name in NEED_A_WORKSPACE or "+SKIP" not in example.docstring
