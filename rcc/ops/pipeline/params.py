"""Reads and checks `params.yaml`, of any format, and gives each learner its part of it."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    TypeAdapter,
    model_validator,
)

from rcc import catalog
from rcc.errors import InputError
from rcc.ops.paths import MANIFEST, PARAMS
from rcc.ops.pipeline.space import Grid, Space, candidates
from rcc.plugins import use_plugins_of
from rcc.simulate.pairs import Mother
from rcc.support.estimators import check_setting
from rcc.support.files import read_json
from rcc.support.settings import Settings, read_yaml
from rcc.training.audit.settings import AuditSettings
from rcc.training.tasks.base import Task
from rcc.training.theory.settings import Theory

FORMAT_VERSION = 2


def migrate(values: MutableMapping[str, Any]) -> None:
    """Change `values` in place, so that a file that was read with its comments keeps them.

    Format 1 listed tasks apart from learners, and a task's section held its learner's settings.
    """
    version = values.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"params.yaml has format version {version}. Upgrade rcc-causal.")
    if version == 1:
        values["format_version"] = FORMAT_VERSION
    try:
        learner_of = {task: _move_learner(values, task) for task in catalog.TASKS}
        for task in values.pop("tasks", None) or []:
            if learner_of[task] not in values["learners"]:
                values["learners"].append(learner_of[task])
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            "params.yaml: learners is a list of names, and embed and train have an entry for "
            "each. In place of tasks, list graph or arrow under learners."
        ) from None


def _move_learner(values: MutableMapping[str, Any], task: str) -> str:
    section = values.get(task) or {}
    learner: str = section.pop("learner", task)
    for key in ("embed", "train"):
        if key in section:
            values.setdefault(key, {})[learner] = section.pop(key)
    return learner


class Splits(Settings):
    train: NonNegativeInt
    validation: NonNegativeInt
    calibration: NonNegativeInt
    test: NonNegativeInt
    unseen: NonNegativeInt = 0


class Simulate(Settings):
    pairs: Splits
    mother: Mother


class Shares(Settings):
    train: NonNegativeFloat = 0.6
    validation: NonNegativeFloat = 0.15
    calibration: NonNegativeFloat = 0.1
    test: NonNegativeFloat = 0.15


# One name may stand alone, and null is none.
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v or [])]


class Own(Settings):
    path: Names = Field(default_factory=list)
    weight: PositiveFloat = 1
    shares: Shares = Shares()
    push: bool = False


Fold = Annotated[int, Field(ge=0, le=4)]


class Real(Settings):
    labels: Names = Field(default_factory=list)
    validation_folds: list[Fold] = Field(default_factory=lambda: [1])
    test_folds: list[Fold] = Field(default_factory=lambda: [0])
    families: PositiveInt | None = None

    @model_validator(mode="after")
    def _splits_apart(self) -> Self:
        if set(self.validation_folds) & set(self.test_folds):
            raise ValueError("a fold cannot be in both validation_folds and test_folds")
        return self


class Transduce(Settings):
    unlabelled: str | None = None
    trials: PositiveInt = 60
    pairs: PositiveInt = 500


class Tune(Settings):
    trials: NonNegativeInt
    pairs: int = Field(ge=20)


class TaskParams(Settings):
    items: Splits
    simulate: dict[str, Any] = Field(default_factory=dict)
    tune: Tune


class Params(Settings):
    """`simulate` and `tune` are the default task's. Any other has a section under its own name."""

    format_version: Literal[2]
    seed: int = Field(ge=0, lt=2**31)
    learners: list[str] = Field(min_length=1)
    scheduler: str | None = None
    plugins: list[str] = Field(default_factory=list)
    transduce: Transduce = Transduce()
    simulate: Simulate
    real: Real = Real()
    own: Own = Own()
    audit: AuditSettings = AuditSettings()
    embed: dict[str, Grid] = Field(default_factory=dict)
    tune: Tune
    train: dict[str, Space] = Field(default_factory=dict)
    theory: Theory = Theory()
    _sections: dict[str, TaskParams] = PrivateAttr()

    @property
    def tasks(self) -> list[str]:
        """The tasks of the learners that run."""
        return list(dict.fromkeys(catalog.recipe(learner).task for learner in self.learners))

    def learners_of(self, task: str) -> list[str]:
        return [learner for learner in self.learners if catalog.recipe(learner).task == task]

    def task(self, name: str) -> TaskParams:
        return self._sections[name]

    def simulator(self, task: str) -> Settings:
        kind: type[Settings] = catalog.task(task).simulator
        return kind.parse(self.task(task).simulate, f"{PARAMS}: {task}.simulate")


def load_params(path: Path = PARAMS) -> Params:
    """Read settings of any format version."""
    values = read_yaml(path)
    # Plugins come first, because they define names that the rest is checked against.
    use_plugins_of(values, path.resolve().parent)
    if not isinstance(values, dict):
        raise InputError(f"{path} holds no settings. `rcc-causal init DIR` writes a new one.")
    migrate(values)
    sections = {
        name: TaskParams.parse(_filled(values.pop(name, None), entry.defaults), f"{path}: {name}")
        for name, entry in catalog.TASKS.items()
        if entry.defaults
    }
    params = Params.parse(values, str(path))
    sections[catalog.DEFAULT_TASK] = TaskParams(
        items=params.simulate.pairs, simulate=params.simulate.mother.model_dump(), tune=params.tune
    )
    params._sections = sections
    return params


def _filled(given: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(given, dict):
        return defaults if given is None else given
    return given | {
        key: _filled(given.get(key), default)
        if isinstance(default, dict)
        else given.get(key, default)
        for key, default in defaults.items()
    }


def check_learners(params: Params) -> None:
    """Check each learner's settings against the signatures of its two components."""
    if len(set(params.learners)) < len(params.learners):
        raise InputError(f"{PARAMS}: learners: name each learner once.")
    for task in params.tasks:
        params.simulator(task)
    for learner, grid in params.embed.items():
        _check_settings(f"embed.{learner}", catalog.recipe(learner).featurizer, grid)
    for learner, space in params.train.items():
        _check_settings(f"train.{learner}", catalog.recipe(learner).classifier, space)


def _check_settings(section: str, component: str, settings: Mapping[str, Any]) -> None:
    part = catalog.component(component)
    known = part().get_params(deep=False)
    for name, setting in settings.items():
        key = f"params.yaml: {section}.{name}"
        if name not in known:
            raise InputError(f"{key}: unknown key. Choose from {', '.join(known)}.")
        if setting == []:
            raise InputError(f"{key}: give at least one value.")
        for value in candidates(setting):
            try:
                check_setting(part, name, value)
            except InputError as error:
                raise InputError(f"params.yaml: {section}.{error}") from None


@dataclass(frozen=True)
class Plan:
    """All that the stages need to know about one learner."""

    learner: str
    task_name: str
    embed: Grid
    train: Space
    tune: Tune

    @classmethod
    def of(cls, params: Params, learner: str) -> "Plan":
        recipe = catalog.recipe(learner)
        embed = params.embed.get(learner, recipe.embed)
        train = params.train.get(learner, TypeAdapter(Space).validate_python(recipe.train))
        return cls(learner, recipe.task, embed, train, params.task(recipe.task).tune)

    @property
    def task(self) -> Task:
        task: Task = catalog.task(self.task_name)
        return task

    @property
    def corpus(self) -> Path:
        return Path(catalog.task_entry(self.task_name).corpus)

    def manifest(self) -> dict[str, Any]:
        return dict(read_json(self.corpus / MANIFEST))
