"""A table's graph around an outcome, from which the effect of any column on it can be read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from rcc.data.columns import Column, Kind
from rcc.data.corpus import coarse_columns
from rcc.data.pairs import Pair
from rcc.diagnostics import Code, Diagnostic, collected, once
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.effects.adjustment import Adjustment, Paths
from rcc.inference.effects.designs import has_series, switches_on
from rcc.inference.effects.measuring import Contrast
from rcc.inference.effects.readings import LEAST_SHIFT, Readings, read
from rcc.inference.effects.variables import Variable
from rcc.inference.graph.discovery import constraints, search_graph
from rcc.inference.pairs.columns import judge_columns
from rcc.inference.pairs.verdict import Verdict
from rcc.models.graph.model import GraphModel
from rcc.models.store import bundled
from rcc.preparation.knowledge import Knowledge
from rcc.preparation.prepare import varying
from rcc.preparation.prepared import Prepared
from rcc.preparation.question import Design
from rcc.stats.dependence import link_p_value
from rcc.stats.ranks import unit_ranks

# The graph's cost grows with the square of this. Further columns can still be held fixed.
MOST_COLUMNS = 40
_LIKELIEST, _CLOSE = 0.5, 0.5
# Each effect chooses its own rows, and looks at their dependence.
_OF_THE_GRAPH = (
    Code.CLUSTERS,
    Code.SHARED_CATEGORY,
    Code.FEW_ROWS,
    Code.RARE_LEVELS,
    Code.COMPUTED_TARGET,
    Code.RUNS,
    Code.LINKS_WITHDRAWN,
    Code.INCOMPLETE_ROWS,
)


class Study:
    """The last of the asked columns is the outcome. Another, if there is one, is the cause."""

    def __init__(self, model: GraphModel, prepared: Prepared) -> None:
        self.prepared, self.outcome, design = prepared, prepared.asked[-1].name, prepared.design
        nodes, set_aside = _nodes(prepared)
        # What is the same throughout each group can be linked only between groups.
        by_group = Design((), design.group)
        inside = design.group and not any(map(by_group.determines, prepared.asked))
        seen = Design(
            design.adjust,
            design.group if inside else None,
            design.time if has_series(design) else None,
        )
        self.graph = search_graph(model, prepared, nodes, seen)
        found = [one for one in self.graph.diagnostics if one.kind not in _OF_THE_GRAPH]
        self.diagnostics = once([*found, *set_aside])
        for column in prepared.asked:
            if column.name not in self.graph.nodes:
                raise InputError(f"{column.name!r} cannot be used: {self.left_out[column.name]}.")
        self.graph.skipped.update(self.left_out)
        self.columns = {c.name: c for c in (*prepared.variables, *prepared.auxiliary)}
        self.variables = {
            name: Variable.of(prepared, self.columns[name]) for name in self.graph.nodes
        }
        outside = [column for name, column in self.columns.items() if name not in self.variables]
        self._outside, self._outside_usable = outside, varying(outside, Design((), seen.group))[0]
        with collected():
            others = [
                name
                for name in (*prepared.table.names, *prepared.merged)
                if name not in self.variables
            ]
            self.known = constraints(prepared.knowledge, None, self.graph.nodes, others)
        at = self.graph.nodes.index
        for name in set(prepared.randomised) & set(self.graph.nodes) - {self.outcome}:
            self.known.earlier[at(name), at(self.outcome)] = True
        self.paths = Paths(self.graph, self.known)

    @property
    def left_out(self) -> dict[str, str]:
        return {one.columns[0]: one.facts["reason"] for one in self.diagnostics if one.leaves_out}

    def readings(
        self,
        cause: str,
        contrast: Contrast = Contrast(),  # noqa: B008
        quick: bool = False,
    ) -> Readings:
        prepared, design = self.prepared, self.prepared.design
        found = self.paths.adjustment(cause, self.outcome, self.parallel)
        held, doubtful = self._beyond_graph(cause)
        held, doubtful = found.held | held, [*found.doubtful, *doubtful]
        guessed = [name for name in held if not prepared.comes_before(name, cause)]
        # A design that stands by itself is not overruled by what the graph suggests.
        is_designed = cause in prepared.randomised or switches_on(self.columns[cause], design)
        if is_designed or (design.group and design.time):
            held = {name: why for name, why in held.items() if name not in guessed}
            doubtful = [] if is_designed else [*guessed, *doubtful]
        if cause in prepared.randomised:
            # In a factorial trial, the other treatments narrow the interval and can do no harm.
            others = [name for name in prepared.randomised if name not in (cause, self.outcome)]
            held |= {
                name: "it was assigned at random too" for name in others if name in self.columns
            }
        lags = (e.lag for e in self.graph.edges if (e.cause, e.effect) == (cause, self.outcome))
        return read(
            self.variables[cause],
            self.variables[self.outcome],
            Adjustment(named(prepared) | held, found.left_free, doubtful),
            self.columns | {c.name: c for c in (*design.adjust, prepared.by) if c},
            prepared,
            contrast,
            next(lags, None),
            quick,
        )

    def association(self, name: str) -> Readings:
        """Measure how the outcome goes with a column, with nothing held fixed."""
        two = self.variables[name], self.variables[self.outcome]
        return read(*two, Adjustment({}, {}, []), {}, self.prepared, quick=True)

    @cached_property
    def asked_about(self) -> list[str]:
        """What was randomised, or has a tier to itself between the rest and the outcome."""
        tiers = [list(tier) for tier in self.prepared.knowledge.tiers]
        between = [
            middle[0]
            for first, middle, last in zip(tiers, tiers[1:], tiers[2:], strict=False)
            if first and len(middle) == 1 and self.outcome in last
        ]
        return [*self.prepared.randomised, *between]

    @cached_property
    def parallel(self) -> list[str]:
        """The columns that look like second measures of the outcome, unless a tier names them.

        The pair model alone takes too many causes for such. So where the order is known, the two
        must also be close, and on a like scale, as two scores or two readings of a gauge are.
        """
        paths, outcome = self.paths, self.columns[self.outcome]
        y = paths.names.index(self.outcome)
        named = {name for tier in self.prepared.knowledge.tiers for name in tier}
        joined = (paths.unsettled | paths.arrows | paths.arrows.T) & ~(
            paths.before | paths.before.T
        )
        alike = {name for name in paths.names if _are_alike(self.columns[name], outcome)}
        pairs = [
            (self.columns[name], outcome)
            for j, name in enumerate(paths.names)
            if name not in (*self.prepared.randomised, self.outcome)
            and (joined[y, j] or (name in alike and name not in named))
        ]
        unordered = replace(self.prepared, knowledge=Knowledge())
        judged = judge_columns(bundled("hybrid"), pairs, Design(), unordered, DEFAULT_THRESHOLD)

        def is_likeliest(verdict: Verdict) -> bool:
            is_first = self.prepared.comes_before(verdict.x, self.outcome)
            possible = 1 - (verdict.p_backward or 0) * is_first
            return (verdict.p_confounded or 0) >= _LIKELIEST * possible

        return [
            v.x
            for v, _, _ in judged
            if v.verdict == "confounded" or (v.x in alike and is_likeliest(v))
        ]

    def _beyond_graph(self, cause: str) -> tuple[dict[str, str], list[str]]:
        """Of the columns that are no nodes, return those to hold fixed, and the doubtful."""
        prepared, two = self.prepared, (cause, self.outcome)
        held, doubtful = {}, []
        # A report on a very wide table could hold no column fixed if it had to hold them all.
        is_crowded = len(prepared.asked) == 1 and 10 * len(self._outside) > len(prepared.sample)
        for column in self._outside:
            name = column.name
            if prepared.origins(name).intersection(two) or any(
                prepared.are_copies(name, n) for n in two
            ):
                continue
            if prepared.comes_before(name, cause):
                if not is_crowded or self._may_confound(column, cause):
                    held[name] = f"you said that it comes before {cause}"
            elif cause in prepared.derived and prepared.derived[cause].sources == (name,):
                held[name] = f"{cause} is computed from it"
            elif not (
                any(prepared.comes_before(one, name) for one in two)
                or any(prepared.origins(name) & prepared.origins(one) for one in two)
                # Its sources, or its merged column, stand in for it.
                or name in prepared.derived
            ) and (column in self._outside_usable and self._may_confound(column, cause)):
                doubtful.append(name)
        return held, doubtful

    def _may_confound(self, column: Column, cause: str) -> bool:
        """A quick look at how much of the link passes through a column, in standard errors."""
        three = [
            c[self.prepared.sample]
            for c in (column, self.columns[cause], self.columns[self.outcome])
        ]
        if any(one.kind == Kind.CATEGORICAL for one in three):
            return True
        z, x, y = map(unit_ranks, Pair.from_columns(three))
        return bool(abs((z @ x) * (z @ y)) > LEAST_SHIFT / 3 * len(z) ** 1.5)


def _are_alike(*two: Column) -> bool:
    """A mean says something of the scale only if it lies well away from zero."""
    pair = Pair.from_columns(two)
    if pair.defect() or any(coarse_columns(pair)):
        return False
    means, spreads = pair.values.mean(axis=0), pair.values.std(axis=0)
    is_close = unit_ranks(pair[0]) @ unit_ranks(pair[1]) > _CLOSE * pair.rows
    return bool(
        is_close
        and (means > spreads).all()
        and all(v.max() < 2 * v.min() for v in (means, spreads))
    )


def named(prepared: Prepared) -> dict[str, str]:
    """Return the columns that the user's flags hold fixed, each with its reason."""
    held = {column.name: "you named it with --adjust" for column in prepared.design.adjust}
    if prepared.by is not None and prepared.by.name not in prepared.design.names:
        held[prepared.by.name] = "you named it with --by"
    return held


def _nodes(prepared: Prepared) -> tuple[list[Column], list[Diagnostic]]:
    """Return the columns among which to look for a graph, and why each of the others is not one."""
    asked, others, found = prepared.asked, [], []
    for column in prepared.variables:
        kin = [c.name for c in asked if prepared.origins(c.name) & prepared.origins(column.name)]
        if column in asked:
            continue
        if kin:
            reason = f"{kin[0]!r} is {prepared.derived[kin[0]]}"
            found.append(Code.COMPUTED_COLUMN.of(column.name, reason=reason))
        else:
            others.append(column)
    room = MOST_COLUMNS - len(asked)
    if len(others) > room:
        others.sort(key=lambda column: _link(prepared, column, asked))
        about = " or ".join(column.name for column in asked)
        reason = f"only the {MOST_COLUMNS} columns most linked to {about} are in the graph"
        found += [Code.NOT_STUDIED.of(column.name, reason=reason) for column in others[room:]]
    return [column for column in prepared.variables if column in (*asked, *others[:room])], found


def _link(prepared: Prepared, column: Column, asked: Sequence[Column]) -> float:
    pairs = (Pair.from_columns([column[prepared.sample], one[prepared.sample]]) for one in asked)
    return float(np.min([1.0 if pair.defect() else link_p_value(pair) for pair in pairs]))
