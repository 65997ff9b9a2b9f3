"""The wide simulator: causes, mechanisms and measurement, composed into all four relations."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import AfterValidator, Field, NonNegativeFloat, model_validator

from rcc.data.columns import Kind
from rcc.data.relations import Relation
from rcc.simulate.causes import (
    CAUSES,
    balanced_design,
    band,
    choose_category,
    draw_categories,
    hidden_scores,
    noise,
)
from rcc.simulate.draws import Chance, increasing_curve, log_uniform, pick, random_sign, standardise
from rcc.simulate.measurement import Measurement, blur, hidden_influence
from rcc.simulate.mechanisms import MECHANISMS
from rcc.support.arrays import Floats
from rcc.support.settings import Settings

DEFAULT_CAUSES: dict[str, float] = {
    "gaussian": 9,
    "uniform": 5,
    "mixture": 12,
    "skewed": 13,
    "bounded": 6,
    "heavy_tailed": 3,
    "warped": 7,
    "folded": 3,
    "grid": 6,
    "counts": 3,
    "ages": 7,
    "clumped": 7,
    "often_zero": 3,
    "seasonal": 3,
    "drifting": 3,
    "binary": 2,
    "ordinal": 3,
    "categorical": 7,
}
DEFAULT_FAMILIES: dict[str, float] = {
    "linear": 6,
    "gaussian_noise": 10,
    "additive": 10,
    "multiplicative": 6,
    "pre_additive": 3,
    "pre_multiplicative": 2,
    "location_scale": 8,
    "post_nonlinear": 5,
    "general": 10,
    "sine": 1,
    "power_law": 5,
    "growth": 5,
    "many_causes": 10,
    "regimes": 2,
    "proportion": 3,
    "inertia": 3,
    "counted": 2,
    "graded": 5,
    "categorical": 4,
    "limiting": 2,
    "persistence": 2,
    "logarithmic": 4,
    "intermittent": 2,
}
DEFAULT_CALIBRATION_FAMILIES: dict[str, float] = {"network": 1, "mediated": 1, "waiting": 1}
DEFAULT_UNSEEN_FAMILIES: dict[str, float] = {
    "stepped": 1,
    "reciprocal": 1,
    "dose_response": 1,
    "shape_shift": 1,
}

# Some families go with certain causes in the world: a lag needs a series, for one.
FAVOURED_CAUSES: dict[str, dict[str, float]] = {
    "categorical": {"categorical": 3, "binary": 1, "ordinal": 1},
    "graded": {"categorical": 3, "binary": 1, "ordinal": 1},
    "general": {"folded": 3, "gaussian": 1},
    "gaussian_noise": {"mixture": 1},
    "inertia": {"seasonal": 1, "drifting": 1},
}
CATEGORICAL = "categorical"
# Adding to these effects would smear their levels, floors or ceilings.
_SHAPED_EFFECTS = (
    CATEGORICAL,
    "graded",
    "counted",
    "intermittent",
    "proportion",
    "logarithmic",
    "power_law",
    "waiting",
)
# Sorted, so that the order of keys in a file does not change a corpus.
Weights = Annotated[dict[str, NonNegativeFloat], AfterValidator(lambda w: dict(sorted(w.items())))]


class DrawnColumn(NamedTuple):
    values: Floats
    kind: Kind = Kind.NUMERIC


class Draw(NamedTuple):
    x: DrawnColumn
    y: DrawnColumn
    relation: Relation
    family: str


class Structures(Settings):
    """Relative weights. `causal_and_confounded` is labelled by its direction.

    An `experiment` is a small balanced study, whose treatment sometimes does nothing.
    """

    causal: NonNegativeFloat = 38
    causal_and_confounded: NonNegativeFloat = 37
    experiment: NonNegativeFloat = 6
    confounded: NonNegativeFloat = 14
    independent: NonNegativeFloat = 10


class WideSimulator(Settings):
    """Causes and families are names with relative weights; `categorical` is a name in both.

    `families` replaces the whole default mix, and `added_families` adds to it.
    """

    structures: Structures = Structures()
    causes: Weights = Field(default=DEFAULT_CAUSES, validate_default=True)
    families: Weights = Field(default=DEFAULT_FAMILIES, validate_default=True)
    added_families: Weights = Field(default_factory=dict)
    calibration_families: Weights = Field(
        default=DEFAULT_CALIBRATION_FAMILIES, validate_default=True
    )
    unseen_families: Weights = Field(default=DEFAULT_UNSEEN_FAMILIES, validate_default=True)
    favoured_cause: Chance = 0.6
    measurement: Measurement = Measurement()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _check_weights("structures", self.structures.model_dump(), Structures.model_fields)
        _check_weights("causes", self.causes, [*CAUSES, CATEGORICAL])
        for section in ("families", "calibration_families", "unseen_families"):
            _check_weights(section, getattr(self, section), [*MECHANISMS, CATEGORICAL])
        if self.added_families:
            _check_weights("added_families", self.added_families, MECHANISMS)
        trained = {name for name, weight in self._trained_families.items() if weight}
        if shared := trained & {*self.calibration_families, *self.unseen_families}:
            raise ValueError(f"{min(shared)} is held out, so it cannot be under families too")
        return self

    @property
    def _trained_families(self) -> dict[str, float]:
        return self.families | self.added_families

    def draw(self, rng: Generator, rows: int, split: str) -> Draw:
        """Draw one pair; a causal one has its cause first. Two splits use held-out families."""
        drawn = self._draw(rng, rows, split)
        # A stream of its own, so that the digits change nothing else about a pair.
        (own,) = rng.spawn(1)
        x, y = (
            v
            if v.kind == Kind.CATEGORICAL
            else DrawnColumn(self.measurement.written(own, v.values))
            for v in drawn[:2]
        )
        return drawn._replace(x=x, y=y)

    def _draw(self, rng: Generator, rows: int, split: str) -> Draw:
        held_out = {"calibration": self.calibration_families, "unseen": self.unseen_families}
        families = held_out.get(split, self._trained_families)
        structure, family = pick(rng, self.structures.model_dump()), pick(rng, families)
        if structure == "experiment":
            return self._experiment(rng, rows, family)
        touched = rng.random() >= self.measurement.untouched
        # Selecting on both variables would make independent ones dependent.
        selected = (
            touched and structure != "independent" and rng.random() < self.measurement.selection
        )
        drawn = int(rows * rng.uniform(1.2, 2)) if selected else rows
        x, y = getattr(self, f"_{structure}")(rng, drawn, family, families)
        if selected:
            kept = self.measurement.select(rng, _as_input(rng, x), _as_input(rng, y), rows)
            x, y = (DrawnColumn(v.values[kept], v.kind) for v in (x, y))
        if touched:
            x, y = self._record(rng, x, y, family)
        relation = Relation.FORWARD if structure.startswith("causal") else Relation(structure)
        return Draw(x, y, relation, family)

    def _record(
        self, rng: Generator, x: DrawnColumn, y: DrawnColumn, family: str
    ) -> list[DrawnColumn]:
        # A table of counts is made by banding whatever is not a category already.
        beside_category = Kind.CATEGORICAL in (x.kind, y.kind)
        flaws = self.measurement
        banded = rng.random() < (
            flaws.banding_beside_category if beside_category else flaws.banding
        )
        band_kind = Kind.CATEGORICAL if rng.random() < 0.6 else Kind.NUMERIC
        # Smooth surfaces mostly come with an instrument's error, and no other flaw.
        measure = blur if family == "general" and rng.random() < 0.6 else flaws.record

        def record(variable: DrawnColumn) -> DrawnColumn:
            if variable.kind == Kind.CATEGORICAL:
                return variable
            if banded:
                return DrawnColumn(band(rng, variable.values), band_kind)
            return DrawnColumn(measure(rng, standardise(variable.values)))

        return [record(x), record(y)]

    def _cause(self, rng: Generator, rows: int, family: str) -> DrawnColumn:
        favoured = {
            name: weight
            for name, weight in FAVOURED_CAUSES.get(family, {}).items()
            if self.causes.get(name)
        }
        name = pick(
            rng, favoured if favoured and rng.random() < self.favoured_cause else self.causes
        )
        if name == CATEGORICAL:
            return DrawnColumn(draw_categories(rng, rows), Kind.CATEGORICAL)
        return DrawnColumn(CAUSES[name](rng, rows))

    def _experiment(self, rng: Generator, rows: int, family: str) -> Draw:
        kind = Kind.CATEGORICAL if rng.random() < 0.7 else Kind.NUMERIC
        treatment = DrawnColumn(balanced_design(rng, rows), kind)
        individuals = rng.uniform(0, 1.5) * noise(rng, len(treatment.values))
        outcome = _effect(rng, DrawnColumn(_as_input(rng, treatment) + individuals), family)
        works = rng.random() < 0.8
        if not works:
            outcome = DrawnColumn(rng.permutation(outcome.values), outcome.kind)
        outcome = self._record(rng, treatment, outcome, family)[1]
        return Draw(treatment, outcome, Relation.FORWARD if works else Relation.INDEPENDENT, family)

    def _causal(
        self, rng: Generator, rows: int, family: str, _: Weights
    ) -> tuple[DrawnColumn, DrawnColumn]:
        cause = self._cause(rng, rows, family)
        return cause, _effect(rng, cause, family)

    def _causal_and_confounded(
        self, rng: Generator, rows: int, family: str, _: Weights
    ) -> tuple[DrawnColumn, DrawnColumn]:
        cause = self._cause(rng, rows, family)
        driver = _as_input(rng, cause)
        influence = hidden_influence(rng, driver)
        if family in _SHAPED_EFFECTS or rng.random() < 0.4:
            return cause, _effect(rng, DrawnColumn(driver + influence), family)
        return cause, DrawnColumn(standardise(_effect(rng, cause, family).values) + influence)

    def _confounded(
        self, rng: Generator, rows: int, family: str, families: Weights
    ) -> tuple[DrawnColumn, DrawnColumn]:
        hidden = self._cause(rng, rows, family)
        if rng.random() < 0.5:
            return _effect(rng, hidden, family), _effect(rng, hidden, pick(rng, families))
        # Each side mostly follows its own causes, and so may have any distribution at all.
        shared = _as_input(rng, hidden)
        sides = []
        for _ in range(2):
            own = self._any_variable(rng, rows, pick(rng, families))
            mixed = increasing_curve(rng, shared) + log_uniform(rng, 0.5, 3) * noise(rng, rows)
            sides.append(DrawnColumn(np.sort(own.values)[np.argsort(np.argsort(mixed))], own.kind))
        return sides[0], sides[1]

    def _independent(
        self, rng: Generator, rows: int, family: str, families: Weights
    ) -> tuple[DrawnColumn, DrawnColumn]:
        x, y = (self._any_variable(rng, rows, name) for name in (family, pick(rng, families)))
        # Two grids or two seasons would be in step.
        return x, DrawnColumn(rng.permutation(y.values), y.kind)

    def _any_variable(self, rng: Generator, rows: int, family: str) -> DrawnColumn:
        cause = self._cause(rng, rows, family)
        return cause if rng.random() < 0.5 else _effect(rng, cause, family)


def _as_input(rng: Generator, variable: DrawnColumn) -> Floats:
    if variable.kind == Kind.CATEGORICAL:
        return hidden_scores(rng, variable.values)
    return standardise(variable.values)


def _effect(rng: Generator, cause: DrawnColumn, family: str) -> DrawnColumn:
    if family != CATEGORICAL:
        # Amounts mostly act from their low end, and sometimes from the other.
        sign = random_sign(rng) if rng.random() < 0.3 else 1
        return DrawnColumn(MECHANISMS[family](rng, sign * _as_input(rng, cause)))
    is_categorical = cause.kind == Kind.CATEGORICAL
    values = cause.values if is_categorical else standardise(cause.values)
    return DrawnColumn(choose_category(rng, values, is_categorical), Kind.CATEGORICAL)


def _check_weights(section: str, given: Mapping[str, float], known: Any) -> None:
    if unknown := [name for name in given if name not in known]:
        raise ValueError(f"{section}.{unknown[0]} is unknown; choose from {', '.join(known)}")
    if not any(given.values()):
        raise ValueError(f"{section} needs a weight above zero")
