"""Studies a table around a target, and ranks what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, once, warning_texts
from rcc.errors import InputError
from rcc.inference.effects.measuring import outcome_column
from rcc.inference.effects.sample import NoEstimateError
from rcc.inference.effects.study import Study
from rcc.inference.effects.variables import Variable
from rcc.inference.roles import Finding, find_roles
from rcc.models.graph.model import GraphModel
from rcc.preparation.prepare import prepare
from rcc.preparation.prepared import SURVEYED_COLUMNS
from rcc.preparation.question import Question
from rcc.present.effect.effect import Effect, Interval
from rcc.present.effect.text import as_effect
from rcc.present.graph.graph import Graph
from rcc.present.origin import Origin, check_page, footer
from rcc.present.report import text
from rcc.present.report.page import report_page
from rcc.present.report.text import advice
from rcc.support.files import write_text
from rcc.support.page import Page


@dataclass(frozen=True)
class Driver:
    """What one column has to do with the target.

    Attributes
    ----------
    role : cause, unknown, inconclusive, confounded, effect or unrelated.
    basis : whether the role rests on your `knowledge`, on the `data`, or is only an `association`.
    direct : whether a cause acts directly or through other columns, where the graph says.
    sentence : the role's grounds and the effect, in words.
    step, change, figure : the step of the column that the report shows, the target's change for
        it, and that change as it is written.
    estimate : the column's `Effect` on the target. For the role unknown, it holds only if the
        column is a cause.
    """

    column: str
    role: str
    basis: str
    direct: bool | None
    sentence: str
    estimate: Effect = field(repr=False)
    step: str | None = None
    change: float | None = None
    figure: str | None = None

    @property
    def effect(self) -> float | None:
        return self.estimate.effect

    @property
    def interval(self) -> Interval | None:
        return self.estimate.interval

    @property
    def adjusted_for(self) -> list[str]:
        return self.estimate.adjusted_for

    def to_dict(self) -> dict[str, Any]:
        estimate = self.estimate.to_dict()
        del estimate["cause"], estimate["outcome"], estimate["caution"]
        own: dict[str, Any] = {
            "basis": self.basis,
            "direct": self.direct,
            "sentence": self.sentence,
        }
        own |= {"step": self.step, "change": self.change, "figure": self.figure}
        return {"column": self.column, "role": self.role} | estimate | own


class Report:
    """What drives a column, from `report`. Print it for a ranked table.

    Attributes
    ----------
    target : str
        The column that is explained.
    headline : str
        The answer in a sentence.
    drivers : list
        One for each column studied: what you asked about, then causes, and within a role the
        largest first. Each has its `column`; a `role`, which is `cause`, `unknown`, `inconclusive`,
        `confounded`, `effect` or `unrelated`; the `basis` of that role; and its `effect`,
        `interval` and `adjusted_for`.
    left_out : dict
        The reason why each other column was not studied.
    warnings : list of str
        Reasons to doubt the report.
    diagnostics : list of Diagnostic
        The warnings as records, with all else that was done to the table.
    advice : list of str
        The facts and experiments that would settle the most.
    graph : Graph
        The graph from which the roles, and what to hold fixed, were read.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> sun, noise = np.random.default_rng(0).standard_normal((2, 500))
    >>> garden = {"sun": sun, "plot": ["north"] * 500, "growth": 3 * sun + noise}
    >>> found = rcc.report(garden, "growth", knowledge=rcc.Knowledge([["sun"], ["growth"]]))
    >>> round(found.drivers[0].effect), list(found.left_out)
    (3, ['plot'])
    """

    def __init__(
        self,
        graph: Graph,
        findings: Sequence[Finding],
        left_out: Mapping[str, str],
        diagnostics: list[Diagnostic],
        randomised: Sequence[str],
        origin: Origin,
    ) -> None:
        self.target, self.graph = str(graph.target), graph
        self.headline = text.headline(self.target, findings)
        self.drivers = list(map(_driver, findings))
        self.left_out, self.diagnostics = dict(left_out), diagnostics
        self.warnings = warning_texts(one for one in diagnostics if not one.leaves_out)
        self.advice = advice(self.target, findings, randomised)
        self._findings, self._randomised, self._origin = findings, randomised, origin
        self._made = origin._asdict() | {"model": graph.model, "version": version("rcc-causal")}

    def to_dict(self) -> dict[str, Any]:
        """Return what `report --json` prints."""
        return {
            "target": self.target,
            "headline": self.headline,
            "drivers": [driver.to_dict() for driver in self.drivers],
            "left_out": [{"column": name, "reason": why} for name, why in self.left_out.items()],
            "warnings": list(self.warnings),
            "diagnostics": [one.to_dict() for one in self.diagnostics],
            "advice": list(self.advice),
            "rows": self.graph.rows,
            **self._made,
        }

    def to_html(self) -> str:
        """Return one page, which loads nothing and has no script."""
        return self._page().html()

    def save(self, path: str | Path) -> None:
        """Write the report as one web page.

        Parameters
        ----------
        path : str or Path
            A name that ends in .html.
        """
        check_page(Path(path))
        write_text(Path(path), self.to_html())

    def __repr__(self) -> str:
        return text.as_text(self.headline, self._findings, self.left_out, self.advice)

    def _repr_html_(self) -> str:
        return self._page().notebook_html()

    def _page(self) -> Page:
        unreadable = (d.columns[0] for d in self.diagnostics if d.kind is Code.UNREADABLE_COLUMN)
        return report_page(
            self.target,
            self.graph.rows,
            self._findings,
            self._randomised,
            self.left_out | dict.fromkeys(unreadable, "some of its cells cannot be read"),
            self.diagnostics,
            self.advice,
            footer(self._origin, self.graph.model),
        )


def _driver(finding: Finding) -> Driver:
    estimate = as_effect(finding.readings)
    if not finding.is_estimate:
        raw = {"raw": estimate.raw, "raw_interval": estimate.raw_interval, "rows": estimate.rows}
        blank = Effect(estimate.cause, estimate.outcome, estimate.per, finding.why)
        estimate = replace(blank, reason=finding.why, **raw)  # type: ignore[arg-type]
    sentence, shown = text.sentence(finding), text.figure_of(finding)
    found = Driver(finding.column, finding.role, finding.basis, finding.direct, sentence, estimate)
    if shown is None:
        return found
    return replace(found, step=shown.step, change=shown.change.effect, figure=shown.text)


def build_report(model: GraphModel, table: Table, question: Question, origin: Origin) -> Report:
    prepared = prepare(table, question, SURVEYED_COLUMNS)
    outcome = Variable.of(prepared, prepared.asked[0])
    try:
        outcome_column(outcome)
    except NoEstimateError as error:
        raise InputError(f"{table.source}: {error}") from None
    study = Study(model, prepared)
    findings = find_roles(study)
    left_out = study.left_out | dict.fromkeys(
        prepared.design.names, "you named it to be held fixed, or as the group or the time"
    )
    diagnostics = list(study.diagnostics)
    for one in findings:
        if one.readings.sure is not None and (one.role in text.ROLES_THAT_LEAD or one.is_asked):
            diagnostics += one.readings.sure.diagnostics
    return Report(
        Graph.of(study.graph), findings, left_out, once(diagnostics), prepared.randomised, origin
    )
