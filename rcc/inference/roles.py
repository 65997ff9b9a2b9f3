"""Gives each column its role, from the graph, from what the user knows, and from its effect."""

from dataclasses import dataclass

from rcc.inference.effects.readings import Readings
from rcc.inference.effects.study import Study
from rcc.inference.effects.wording import listed
from rcc.support.dags import reachable

ROLES = ("cause", "unknown", "confounded", "effect", "unrelated")
# The p-value that a link needs: where the graph has it too, and where it stands alone among many.
_WITH_AN_EDGE, _ALONE = 0.05, 0.01
_SURE = 0.9


@dataclass(frozen=True)
class Finding:
    """`basis` is knowledge, data or association. `why` is a sentence that gives the grounds.

    `is_estimate` is false where the readings are of a plain association, and no effect at all.
    """

    column: str
    role: str
    basis: str
    why: str
    readings: Readings
    direct: bool | None = None
    is_estimate: bool = True
    is_told_first: bool = False

    @property
    def size(self) -> float:
        """What holds under every reading."""
        both = self.readings.each
        if len({one.changes[self.readings.largest].effect > 0 for one in both}) > 1:
            return min(one.size for one in both) if self.readings.turn else 0
        return min((one.size for one in both), default=0)

    @property
    def stands(self) -> bool:
        """Tell whether the link is there whichever unsettled columns are held fixed."""
        return _is_clear(self.readings, _WITH_AN_EDGE)


def find_role(study: Study, name: str) -> Finding:
    paths, target = study.paths, study.outcome
    j, y = map(paths.names.index, (name, target))
    follows = reachable(paths.arrows)
    if name in study.parallel:
        why = f"{name} and {target} look like two measures of one hidden thing."
        return Finding(name, "confounded", "data", why, study.association(name), is_estimate=False)
    if paths.before[y, j] or follows[y, j]:
        return _later(study, name, follows[y, j] or paths.unsettled[y, j], paths.before[y, j])
    found, told = study.readings(name), paths.before[j, y]
    basis = "knowledge" if told else "data"
    order = (
        f"You said that {name} comes first" if told else f"The data points from {name} to {target}"
    )
    if found.sure is None:
        return Finding(name, "unknown", "association", str(found.reason), found)
    sure = found.sure
    weakest = found.p_value
    # A cause may change only the outcome's spread, which no slope shows.
    is_sure = study.graph.probabilities[j, y] > _SURE and not found.others
    if paths.arrows[j, y] and (weakest < _WITH_AN_EDGE or is_sure):
        why = f"{order}, and no other column explains their link away."
        return Finding(name, "cause", basis, why, found, True)
    # Knowledge has settled the path's end, so its first arrows need not be so firm.
    arrows = paths.drawn if told else paths.arrows
    steps = [paths.names[k] for k in (reachable(arrows)[j] & arrows[:, y]).nonzero()[0]]
    clearest = min(one.p_value for one in found.each)
    if steps and (clearest if told else weakest) < _ALONE:
        why = f"{order}, and it seems to act through {listed(steps, most=3)}."
        return Finding(name, "cause", basis, why, found, False)
    if told and _is_clear(found, _ALONE) and not found.twins:
        return Finding(name, "cause", basis, f"{order}, and their link stands.", found)
    if clearest < _WITH_AN_EDGE / 2 or sure.changes[0].is_clear:
        why = _doubt(found, name, target)
        return Finding(name, "unknown", "association", why, found, is_told_first=bool(told))
    if found.adjustment.held and _is_explained_away(study, found):
        why = f"{name} goes with {target}, but not once the earlier columns are held fixed."
        return Finding(name, "confounded", "data", why, found)
    why = f"No link to {target} was found, though a weak one could be missed."
    return Finding(name, "unrelated", "data", why, found)


def _later(study: Study, name: str, is_joined: bool, told: bool) -> Finding:
    target, found = study.outcome, study.association(name)
    basis = "knowledge" if told else "data"
    if not (is_joined or _is_clear(found, _ALONE)):
        why = f"You said that {name} comes later, and no link to {target} was found."
        return Finding(name, "unrelated", basis, why, found, is_estimate=False)
    if is_joined:
        order = (
            f"You said that {name} comes later"
            if told
            else f"The data points from {target} to {name}"
        )
        why = f"{order}, so changing it should not change {target}."
        return Finding(name, "effect", basis, why, found, is_estimate=False)
    why = f"You said that {name} comes later, and other columns account for its link to {target}."
    return Finding(name, "confounded", basis, why, found, is_estimate=False)


def _is_clear(found: Readings, level: float) -> bool:
    if found.sure is None or found.p_value >= level:
        return False
    first, last = found.extremes(found.largest)
    return first.effect * last.effect > 0 or not (first.is_clear and last.is_clear)


def _is_explained_away(study: Study, found: Readings) -> bool:
    plain = study.association(found.wording.cause.name).sure
    assert found.sure is not None
    return plain is not None and plain.p_value < _ALONE and found.sure.size < 0.6 * plain.size


def _doubt(found: Readings, name: str, target: str) -> str:
    assert found.sure is not None
    if min(one.p_value for one in found.each) >= _ALONE:
        return f"The link to {target} is faint enough to be chance, among so many columns."
    if found.others and not _is_clear(found, _ALONE):
        return f"Whether {name} goes with {target} depends on which other columns are held fixed."
    if found.twins:
        return f"{name} goes with {target}, but cannot be told apart from {listed(found.twins)}."
    return f"{name} goes with {target}, but the data does not show which changes which, if either."
