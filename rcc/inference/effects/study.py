"""A table's graph around an outcome, from which the effect of any column on it can be read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rcc.data.columns import Column
from rcc.data.pairs import Pair
from rcc.data.tables.table import Table, table_of
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.effects.adjustment import Adjustment, Paths
from rcc.inference.effects.arranging import has_series
from rcc.inference.effects.readings import Readings, read
from rcc.inference.effects.variables import Variable
from rcc.inference.graph.discovery import constraints, find_graph
from rcc.inference.graph.knowledge import Knowledge
from rcc.inference.pairs.columns import judge_columns
from rcc.models.graph.model import GraphModel
from rcc.models.store.folder import bundled
from rcc.preparation.design import Design
from rcc.preparation.holding import holder_for
from rcc.preparation.survey import Survey, identifiers_of
from rcc.stats.dependence import link_p_value

MOST_COLUMNS = 40
MOST_TABLE_COLUMNS = 400
_SCREENED_ROWS = 5000
# The report lists what is left out, and each effect looks at the dependence of its own rows.
_NOT_REPEATED = re.compile(" is left out: |^Rows are not independent|^Some columns repeat")
NAMED = "you named it with --adjust"


class Study:
    """`focus` holds the outcome, and then the cause if only one matters. Both are always kept."""

    def __init__(
        self,
        model: GraphModel,
        table: Table,
        focus: Sequence[str],
        design: Design,
        knowledge: Knowledge | str | Path | None,
        chosen: Sequence[str] | None = None,
    ) -> None:
        self.outcome, self.design = focus[0], design
        columns, self.left_out = _columns(table, focus, design, chosen)
        identifiers = identifiers_of(table, self.left_out)
        self.survey = Survey(columns, identifiers)
        self.left_out |= {name: f"it is {how}" for name, how in self.survey.derived.items()}
        self.variables = {
            column.name: Variable.of(table, column)
            if column.name in table.names
            else Variable(column, self.survey.category_names(column))
            for column in self.survey.variables
        }
        # Knowledge may name any column, so those that are left out stay as empty ones.
        everything = {name: Column(name, np.full(table.rows, np.nan)) for name in table.names}
        everything |= {c.name: c for c in (*identifiers, *design.columns, *self.survey.variables)}
        # What is the same throughout each group can be linked only between groups.
        inside = design.group and not any(_is_of_groups(table.column(n), design) for n in focus)
        self.graph = find_graph(
            model,
            table_of(everything, table.source),
            columns=list(self.variables),
            knowledge=knowledge,
            target=self.outcome,
            adjust=[column.name for column in design.adjust],
            group=design.group.name if design.group and inside else None,
            time=design.time.name if design.time and has_series(design) else None,
            quiet=True,
        )
        unused = self.variables.keys() - self.graph.nodes
        self.left_out |= {name: self.graph.skipped[name] for name in sorted(unused)}
        for name in focus:
            if name in self.left_out:
                raise InputError(f"{name!r} cannot be used: {self.left_out[name]}.")
        with collected():
            self.known = constraints(knowledge, None, self.graph.nodes, list(self.graph.skipped))
        self.warnings = [text for text in self.graph.warnings if not _NOT_REPEATED.search(text)]
        self.paths = Paths(self.graph, self.known)

    def readings(self, cause: str) -> Readings:
        found = self.paths.adjustment(cause, self.outcome, self.parallel)
        held = {column.name: NAMED for column in self.design.adjust} | found.held
        columns = {
            c.name: c for c in (*self.design.adjust, *(v.column for v in self.variables.values()))
        }
        lags = (e.lag for e in self.graph.edges if (e.cause, e.effect) == (cause, self.outcome))
        return read(
            self.variables[cause],
            self.variables[self.outcome],
            Adjustment(held, found.left_free, found.doubtful),
            columns,
            self.design,
            self.survey,
            next(lags, None),
        )

    def association(self, name: str) -> Readings:
        """Measure how the outcome goes with a column, with nothing held fixed."""
        two = self.variables[name], self.variables[self.outcome]
        return read(*two, Adjustment({}, {}, []), {}, self.design, self.survey)

    @cached_property
    def parallel(self) -> list[str]:
        """The outcome's neighbours in the graph that look like measures of the same thing."""
        paths, y = self.paths, self.paths.names.index(self.outcome)
        joined = (paths.unsettled | paths.arrows | paths.arrows.T) & ~(
            paths.before | paths.before.T
        )
        outcome = self.variables[self.outcome].column
        pairs = [(self.variables[paths.names[j]].column, outcome) for j in joined[y].nonzero()[0]]
        judged = judge_columns(bundled("hybrid"), pairs, Design(), None, DEFAULT_THRESHOLD)
        return [one.verdict.x for one in judged if one.verdict.verdict == "confounded"]


def _columns(
    table: Table, focus: Sequence[str], design: Design, chosen: Sequence[str] | None
) -> tuple[list[Column], dict[str, str]]:
    """Return the columns in which to look for a graph, and why each of the others is not one."""
    if chosen is None and len(table.names) > MOST_TABLE_COLUMNS:
        raise InputError(
            f"{table.source}: It has {len(table.names):,} columns, and the limit is "
            f"{MOST_TABLE_COLUMNS}. Choose some with --columns, or name those to hold fixed."
        )
    if chosen is None:
        usable, left_out = table.usable_columns()
    else:
        usable = list({column.name: column for column in map(table.column, chosen)}.values())
        left_out = dict.fromkeys(table.names, "it was not chosen")
        left_out = {n: why for n, why in left_out.items() if all(n != c.name for c in usable)}
    others = [column for column in usable if column.name not in (*focus, *design.names)]
    kept = list(map(table.column, focus))
    survey = Survey([*kept, *others])
    for name in focus:
        left_out |= survey.relatives(name)
    others = [column for column in others if column.name not in left_out]
    if len(others) + len(focus) > MOST_COLUMNS:
        others.sort(key=lambda column: min(_link(column, one) for one in kept))
        reason = f"only the {MOST_COLUMNS} columns most linked to {' or '.join(focus)} are studied"
        left_out |= {column.name: reason for column in others[MOST_COLUMNS - len(focus) :]}
    left_out = {name: why for name, why in left_out.items() if name not in (*focus, *design.names)}
    columns = [*kept, *(column for column in others if column.name not in left_out)]
    return sorted(columns, key=lambda column: table.names.index(column.name)), left_out


def _is_of_groups(column: Column, design: Design) -> bool:
    known = replace(column, values=column.values[Design((), design.group).complete(column)])
    return holder_for(Design((), design.group), column).is_settled(known)


def _link(column: Column, other: Column) -> float:
    rows = np.random.default_rng(0).permutation(len(column.values))[:_SCREENED_ROWS]
    pair = Pair.from_columns([Column(c.name, c.values[rows], c.kind) for c in (column, other)])
    return 1.0 if pair.defect() else link_p_value(pair)
