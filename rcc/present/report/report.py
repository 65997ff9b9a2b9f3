"""Studies a table around a target, and ranks what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.data.tables.table import Table
from rcc.diagnostics import Diagnostic, once, warning_texts
from rcc.errors import InputError
from rcc.inference.effects.measuring import outcome_column
from rcc.inference.effects.sample import NoEstimateError
from rcc.inference.effects.study import Study
from rcc.inference.effects.variables import Variable
from rcc.inference.roles import ROLES, Finding, find_role
from rcc.models.graph.model import GraphModel
from rcc.preparation.prepare import prepare
from rcc.preparation.prepared import SURVEYED_COLUMNS
from rcc.preparation.question import Question
from rcc.present.effect.effect import Effect, Interval
from rcc.present.effect.text import as_effect
from rcc.present.graph.graph import Graph
from rcc.present.report import text
from rcc.present.report.origin import Origin
from rcc.present.report.text import advice
from rcc.support.files import check_writable, write_text
from rcc.support.jobs import progress

if TYPE_CHECKING:
    from rcc.support.page import Page


@dataclass(frozen=True)
class Driver:
    """What one column has to do with the target.

    Attributes
    ----------
    role : cause, effect, confounded, unrelated or unknown.
    basis : whether the role rests on your `knowledge`, on the `data`, or is only an `association`.
    direct : whether a cause acts directly or through other columns, where the graph says.
    sentence : the role's grounds and the effect, in words.
    estimate : the column's `Effect` on the target. For the role unknown, it holds only if the
        column is a cause.
    """

    column: str
    role: str
    basis: str
    direct: bool | None
    sentence: str
    estimate: Effect = field(repr=False)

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
        own = {"basis": self.basis, "direct": self.direct, "sentence": self.sentence}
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
        One for each column studied: causes first, and within a role the largest first. Each has
        its `column`; a `role`, which is `cause`, `effect`, `confounded`, `unrelated` or `unknown`;
        the `basis` of that role; and its `effect`, `interval` and `adjusted_for`.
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
        origin: Origin,
    ) -> None:
        self.target, self.graph = str(graph.target), graph
        self.headline = text.headline(self.target, findings)
        self.drivers = list(map(_driver, findings))
        self.left_out, self.diagnostics = dict(left_out), diagnostics
        self.warnings = warning_texts(one for one in diagnostics if not one.leaves_out)
        self.advice = advice(self.target, findings)
        self._findings = findings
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
        check_destination(Path(path))
        write_text(Path(path), self.to_html())

    def __repr__(self) -> str:
        return text.as_text(self.headline, self._findings, self.left_out, self.advice)

    def _repr_html_(self) -> str:
        return self._page().notebook_html()

    def _page(self) -> "Page":
        # Imported late: the table and the JSON need no Matplotlib.
        from rcc.present.report.page import report_page

        return report_page(
            self.graph, self._findings, self.left_out, self.warnings, self.advice, self._made
        )


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: end the report's name in .html.")
    check_writable(path)


def _driver(finding: Finding) -> Driver:
    estimate = as_effect(finding.readings)
    if not finding.is_estimate:
        raw = {"raw": estimate.raw, "raw_interval": estimate.raw_interval, "rows": estimate.rows}
        blank = Effect(estimate.cause, estimate.outcome, estimate.per, finding.why)
        estimate = replace(blank, reason=finding.why, **raw)  # type: ignore[arg-type]
    sentence = text.sentence(finding)
    return Driver(finding.column, finding.role, finding.basis, finding.direct, sentence, estimate)


def build_report(model: GraphModel, table: Table, question: Question, origin: Origin) -> Report:
    prepared = prepare(table, question, SURVEYED_COLUMNS)
    outcome = Variable.of(prepared, prepared.asked[0])
    try:
        outcome_column(outcome)
    except NoEstimateError as error:
        raise InputError(f"{table.source}: {error}") from None
    study = Study(model, prepared)
    others = [name for name in study.graph.nodes if name != outcome.name]
    findings = [find_role(study, name) for name in progress(others, "Measuring effects")]
    findings.sort(key=lambda one: (ROLES.index(one.role), not one.stands, -one.size, one.column))
    left_out = study.left_out | dict.fromkeys(
        prepared.design.names, "you named it to be held fixed, or as the group or the time"
    )
    diagnostics = list(study.diagnostics)
    for one in findings:
        if one.readings.sure is not None and one.role != "unrelated":
            diagnostics += one.readings.sure.diagnostics
    return Report(Graph.of(study.graph), findings, left_out, once(diagnostics), origin)
