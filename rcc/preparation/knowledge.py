"""What is known of a graph beforehand: tiers and edges, in Python or in Tetrad's format.

The format is that of `SimpleDataLoader.loadKnowledge` in Tetrad's source.
"""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.sources import decode, naming, read_bytes, source_name
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.arrays import Flags
from rcc.support.dags import Constraints, reachable

# In a tier, this stands for all the columns that are in no other.
EVERY_OTHER = "*"
_WORD = re.compile(r"""(?:"([^"]+)"|“([^”]+)”|'([^']+)'),?(?!\S)|(//.*)|(\S+)""")
_BETWEEN_COMMAS = re.compile(
    r"""\s*(?:(?:"([^"]+)"|“([^”]+)”|'([^']+)')\s*(?:,|$|(?=//))|(//.*)|((?:(?!\s//)[^,])+))"""
)
_TIER = re.compile(r"(\d{1,8})(\*?-?|-\*)")
_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
# Groups are spelled out edge by edge, and this many take about 100 MB.
_MOST_GROUP_EDGES = 1_000_000
_MOST_LISTED = 10

Line = tuple[int, list[str]]
Link = tuple[str, str]


def parse_tetrad(text: str) -> dict[str, Any]:
    """Return the fields of a `Knowledge`."""
    sections: dict[str, list[Line]] = {name: [] for name in _SECTIONS}
    structures: list[list[Line]] = []
    section, commas = None, False
    for number, line in enumerate(text.splitlines(), 1):
        words = _words(line, _WORD)
        if not words or line.lstrip().startswith("#"):
            continue
        heading = words[0].lower()
        if heading == "/knowledge":
            commas = "comma" in map(str.lower, words)
        elif heading == "tierstructure":
            structures.append(section := [])
        elif len(words) == 1 and heading in sections:
            section = sections[heading]
        elif section is None:
            raise _malformed(number, f"one of {', '.join(_SECTIONS)}, tierstructure")
        elif not commas:
            section.append((number, words))
        elif any(section is tiers for tiers in (sections["addtemporal"], *structures)):
            names = line.strip().removeprefix(words[0])
            section.append((number, [words[0], *_words(names, _BETWEEN_COMMAS)]))
        else:
            section.append((number, _words(line, _BETWEEN_COMMAS)))
    # Each further order of tiers holds apart from the first, and so amounts to forbidden edges.
    first, *others = [lines for lines in (sections["addtemporal"], *structures) if lines] or [[]]
    forbidden = _edges(sections["forbiddirect"]) + _groups(sections["forbiddengroup"])
    return _tiers(first) | {
        "forbidden": forbidden + [edge for lines in others for edge in _against_tiers(lines)],
        "required": _edges(sections["requiredirect"]) + _groups(sections["requiredgroup"]),
    }


def _words(line: str, pattern: re.Pattern[str]) -> list[str]:
    found = (a or b or c or bare.strip() for a, b, c, _comment, bare in pattern.findall(line))
    return list(filter(None, found))


def _against_tiers(lines: list[Line]) -> list[Link]:
    order, number = _tiers(lines), lines[0][0]
    if order["next_only_tiers"]:
        raise _malformed(number, "no tier with a - in this tierstructure")
    edges: list[Link] = []
    earlier: list[str] = []
    for tier, members in enumerate(order["tiers"]):
        effects = earlier + members if tier in order["unlinked_tiers"] else earlier
        edges += _groups([(number, members), (number, effects)])
        earlier = earlier + members
    return edges


def _tiers(lines: list[Line]) -> dict[str, Any]:
    members: dict[int, list[str]] = {}
    marks: dict[int, str] = {}
    for number, (label, *names) in lines:
        if not (found := _TIER.fullmatch(label)):
            raise _malformed(number, "a tier's number and then its columns")
        tier = int(found[1])
        members.setdefault(tier, []).extend(names)
        marks[tier] = marks.get(tier, "") + found[2]
    for tier, mark in marks.items():
        # The next tier is the next number, even if no line has it.
        if "-" in mark and tier < max(marks):
            members.setdefault(tier + 1, [])
    order = sorted(members)
    return {
        "tiers": [members[tier] for tier in order],
        "unlinked_tiers": [n for n, tier in enumerate(order) if "*" in marks.get(tier, "")],
        "next_only_tiers": [n for n, tier in enumerate(order) if "-" in marks.get(tier, "")],
    }


def _edges(lines: list[Line]) -> list[tuple[str, str]]:
    for number, words in lines:
        if len(words) != 2:
            raise _malformed(number, "a cause and an effect, in quotes if they contain spaces")
    return [(cause, effect) for _, (cause, effect) in lines]


def _groups(lines: list[Line]) -> list[tuple[str, str]]:
    """A group is a line of causes and then a line of effects."""
    if len(lines) % 2:
        raise _malformed(lines[-1][0], "a line of effects after this line of causes")
    edges: list[tuple[str, str]] = []
    for (number, causes), (_, effects) in zip(lines[::2], lines[1::2], strict=True):
        if len(edges) + len(causes) * len(effects) > _MOST_GROUP_EDGES:
            raise InputError(f"Line {number} takes the groups past {_MOST_GROUP_EDGES:,} edges.")
        edges += [(cause, effect) for cause, effect in product(causes, effects) if cause != effect]
    return edges


def _malformed(number: int, expected: str) -> InputError:
    return InputError(f"Line {number} is not in Tetrad's format: expected {expected}.")


@dataclass(frozen=True)
class Knowledge:
    """What you know of a graph beforehand, for `discover`, `effect` and `report`.

    In a name, `*` matches any text. Alone in a tier, it stands for every column that is in no
    other.

    Parameters
    ----------
    tiers : sequence of lists of str, optional
        Groups of columns, the earliest first. No column causes one of an earlier tier, even
        through others.
    forbidden, required : sequence of (str, str), optional
        The edges that the graph may not have, and those that it must, as (cause, effect).
    unlinked_tiers : sequence of int, optional
        The positions, from 0, of tiers whose columns have no edges among them.
    next_only_tiers : sequence of int, optional
        The positions of tiers whose columns have no edge to a tier beyond the next.
    lenient : bool, default=False
        Whether a name that is no column gives a warning instead of an error.

    Examples
    --------
    The data cannot orient a linear link with Gaussian noise, but a tier can.

    >>> import numpy as np, rcc
    >>> age, noise = np.random.default_rng(0).standard_normal((2, 500))
    >>> known = rcc.Knowledge(tiers=[["age"], ["*"]])
    >>> (edge,) = rcc.discover({"wage": age + noise, "age": age}, knowledge=known).edges
    >>> edge.cause, edge.oriented
    ('age', True)
    """

    tiers: Sequence[Sequence[str]] = ()
    forbidden: Sequence[Link] = ()
    required: Sequence[Link] = ()
    unlinked_tiers: Sequence[int] = ()
    next_only_tiers: Sequence[int] = ()
    lenient: bool = field(default=False, compare=False, kw_only=True)

    @classmethod
    def read(cls, path: str | Path, encoding: str | None = None) -> "Knowledge":
        """Read a file in Tetrad's format. As in Tetrad, it may name columns that a table lacks.

        Parameters
        ----------
        path : str or Path
            The file, or its text if that begins with the line `/knowledge`.
        encoding : str, optional
            The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        """
        if isinstance(path, str) and path.startswith("/knowledge\n"):
            return cls(**parse_tetrad(path), lenient=True)
        with naming(path):
            known = cls(**parse_tetrad(decode(read_bytes(path), encoding)), lenient=True)
        if not (any(known.tiers) or known.forbidden or known.required):
            remark(Code.EMPTY_SIDE_FILE.of(what="tiers or edges"), source_name(path))
        return known

    def as_text(self) -> str:
        """Return it in Tetrad's format, which `read` takes back."""

        def line(names: Iterable[str]) -> str:
            return " ".join(f"'{name}'" if '"' in name else f'"{name}"' for name in names)

        lines = ["/knowledge", "addtemporal"]
        for n, tier in enumerate(self.tiers):
            marks = "*" * (n in self.unlinked_tiers) + "-" * (n in self.next_only_tiers)
            lines.append(f"{n + 1}{marks} {line(tier)}")
        for heading, edges in (("forbiddirect", self.forbidden), ("requiredirect", self.required)):
            lines += [heading, *map(line, edges)] if edges else []
        return "\n".join(lines)

    def constraints(self, names: Sequence[str], left_out: Collection[str] = ()) -> Constraints:
        """Return matrices over `names`. What is said of the columns `left_out` is ignored."""
        everything = [*names, *left_out]
        finder = _Finder(everything, self.lenient)
        tier = np.full(len(everything), np.nan)
        for number, members in enumerate(self.tiers):
            for position in finder.tier(members):
                if tier[position] < number:
                    raise InputError(f"{everything[position]!r} is in two tiers. Keep it in one.")
                tier[position] = number
        for number, members in enumerate(self.tiers):
            if EVERY_OTHER in members:
                tier[np.isnan(tier)] = number
        tier = tier[: len(names)]
        used = np.s_[: len(names), : len(names)]
        forbidden = finder.matrix(self.forbidden, "A forbidden edge")[used]
        forbidden |= (tier[:, None] == tier) & np.isin(tier, self.unlinked_tiers)
        forbidden |= (tier[:, None] + 1 < tier) & np.isin(tier, self.next_only_tiers)[:, None]
        required = finder.matrix(self.required, "A required edge")[used]
        if finder.absent:
            _report_absent(finder.absent, everything)
        earlier = tier[:, None] < tier
        for clash, reason in (
            (required & forbidden, "is forbidden too"),
            (required & reachable(required | earlier).T, "breaks the tiers or closes a cycle"),
        ):
            if clash.any():
                cause, effect = (names[j] for j in np.argwhere(clash)[0])
                raise InputError(f"The required edge {cause!r} → {effect!r} {reason}. Drop one.")
        return Constraints(forbidden, required, earlier)


def edge_matrix(
    edges: Iterable[Sequence[str]], names: Sequence[str], what: str, left_out: Collection[str] = ()
) -> Flags:
    everything = [*names, *left_out]
    matrix = np.zeros((len(everything),) * 2, bool)
    for edge in edges:
        _check_edge(edge, what)
        cause, effect = (position(name, everything, what) for name in edge)
        if cause == effect:
            raise _joins_itself(everything[cause], what)
        matrix[cause, effect] = True
    return matrix[: len(names), : len(names)]


def position(name: str, names: Sequence[str], what: str) -> int:
    """Find a column by its name, in any letter case where that leaves no doubt."""
    name = str(name)
    if name in names:
        return names.index(name)
    alike = [j for j, known in enumerate(names) if known.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    near = difflib.get_close_matches(name, names, n=3)
    advice = (
        f"Did you mean {' or '.join(map(repr, near))}?"
        if near
        else f"The columns are {', '.join(map(repr, names[:20]))}{', …' * (len(names) > 20)}."
    )
    raise InputError(f"{what} names {name[:80]!r}, which is no column. {advice}")


class _Finder:
    """Finds the columns that a name or a pattern stands for, and notes those that match none."""

    def __init__(self, names: Sequence[str], lenient: bool) -> None:
        self.names = names
        self.lenient = lenient
        self.absent: list[str] = []
        self._found = {name: [j] for j, name in enumerate(names)}

    def columns(self, name: str, what: str) -> list[int]:
        name = str(name)
        if name not in self._found:
            self._found[name] = self._search(name) or self._missing(name, what)
        return self._found[name]

    def tier(self, members: Sequence[str]) -> list[int]:
        if isinstance(members, str):
            raise InputError(f"Each tier is a list of names: write [{members!r}].")
        return [j for name in members if name != EVERY_OTHER for j in self.columns(name, "A tier")]

    def matrix(self, edges: Iterable[Sequence[str]], what: str) -> Flags:
        matrix = np.zeros((len(self.names),) * 2, bool)
        for edge in edges:
            _check_edge(edge, what)
            causes, effects = (self.columns(name, what) for name in edge)
            if len(causes) == 1 and causes == effects and "*" not in "".join(map(str, edge)):
                raise _joins_itself(self.names[causes[0]], what)
            matrix[np.ix_(causes, effects)] = True
        np.fill_diagonal(matrix, False)
        return matrix

    def _search(self, name: str) -> list[int]:
        if "*" in name:
            return [j for j, known in enumerate(self.names) if fnmatchcase(known, name)]
        for spelling in (str.casefold, _spaceless):
            alike = [j for j, known in enumerate(self.names) if spelling(known) == spelling(name)]
            if len(alike) == 1:
                return alike
        if "," in name:
            return [j for part in name.split(",") if part for j in self.columns(part, "A list")]
        return []

    def _missing(self, name: str, what: str) -> list[int]:
        if not self.lenient:
            return [position(name, self.names, what)]
        self.absent.append(name)
        return []


def _spaceless(name: str) -> str:
    # Tetrad writes a point for each space in a name.
    return re.sub(r"[\s._]+", ".", unicodedata.normalize("NFC", name).casefold())


def _report_absent(absent: Sequence[str], names: Sequence[str]) -> None:
    words = {word.casefold() for word in absent}
    for name in names:
        if " " in name and words.issuperset(name.casefold().split()):
            raise InputError(
                f'The knowledge splits a name at its spaces. Write "{name}" in quotes.'
            )
    listed = []
    for name in absent[:_MOST_LISTED]:
        near = difflib.get_close_matches(name, names, n=1)
        listed.append(f"{name[:80]!r} (did you mean {near[0]!r}?)" if near else repr(name[:80]))
    more = f" and {len(absent) - _MOST_LISTED:,} more" if len(absent) > _MOST_LISTED else ""
    remark(Code.UNKNOWN_NAMES.of(names=", ".join(listed) + more))


def _check_edge(edge: object, what: str) -> None:
    if isinstance(edge, str) or not isinstance(edge, Collection) or len(edge) != 2:
        raise InputError(f"{what} must be two column names, not {edge!r}.")


def _joins_itself(name: str, what: str) -> InputError:
    return InputError(f"{what} joins {name!r} to itself. Name two columns.")
