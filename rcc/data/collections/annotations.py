"""Labels, weights and groups as collections write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from rcc.data.cells.numbers import read_numbers
from rcc.data.cells.parse import as_strings
from rcc.data.cells.spelling import Spelling, tidy
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import LABELS, NEITHER, RELATIONS
from rcc.diagnostics import Code, remark
from rcc.errors import InputError

_BY_TARGET = {1: "forward", -1: "backward", 0: NEITHER}
_BY_DETAILS = dict(enumerate(RELATIONS, 1))
# ChaLearn heads some targets "Target [1 for A->B; -1 otherwise]".
_TWO_VALUED = re.compile(r"(?i)-1\W*(for )?(otherwise|else|anything|all other)")
_ROLES = {
    "id": r"(sample|pair)id|pair",
    "target": r"target.*|label",
    "details": r"details?.*",
    "weight": r"weights?",
    "group": r"groups?",
    "family": r"family",
}


def name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def find_roles(names: Sequence[str]) -> dict[str, int]:
    """Return the position of the first column for each role, such as id or target."""
    roles: dict[str, int] = {}
    for position, name in enumerate(names):
        for role, pattern in _ROLES.items():
            if re.fullmatch(pattern, name_key(name)):
                roles.setdefault(role, position)
    return roles


@dataclass
class Collection:
    """Pairs with their annotations still as text, since only `labelled` needs those to be right."""

    pairs: list[Pair] = field(default_factory=list)
    annotations: dict[str, list[str]] = field(default_factory=dict)
    headings: Sequence[str] = ()

    def add(self, pair: Pair, **annotations: str) -> None:
        self.pairs.append(pair)
        for role, text in annotations.items():
            self.annotations.setdefault(role, []).append(text.strip())

    def labelled(self) -> Corpus:
        weights = groups = None
        if "weight" in self.annotations:
            weights = self._numbers("weight")
            self._require("weight", np.isfinite(weights) & (weights >= 0), "a number from 0 up")
        if "group" in self.annotations:
            written = zip(self.annotations["group"], self.pairs, strict=True)
            groups = [group or f"pair {pair.id}" for group, pair in written]
        families = [family or "unknown" for family in self.annotations.get("family", ())] or None
        return Corpus.of(Pairs(self.pairs), self._labels(), weights, groups, families)

    def _labels(self) -> list[str]:
        role = "details" if any(self.annotations.get("details", ())) else "target"
        if role not in self.annotations:
            raise InputError(
                "The pairs have no labels. Add a Target column (1, -1 or 0), or put ChaLearn's "
                "target file beside the pairs file."
            )
        meanings = _BY_DETAILS if role == "details" else _BY_TARGET
        numbers = self._numbers(role).tolist()
        # Where a 0 occurs, the target has three values, whatever its heading says.
        if role == "target" and any(map(_TWO_VALUED.search, self.headings)) and 0 not in numbers:
            meanings = meanings | {-1: NEITHER}
            remark(Code.TWO_VALUED_TARGET.of())
        written = zip(numbers, self.annotations[role], strict=True)
        labels = [str(meanings.get(number, text.lower())) for number, text in written]
        choices = [f"{number} ({label})" for number, label in meanings.items()]
        self._require(role, np.isin(labels, LABELS), f"{', '.join(choices)}, or a relation's name")
        return labels

    def _numbers(self, role: str) -> np.ndarray:
        # A weight of 1,125 is no thousand.
        cells = pc.replace_substring(tidy(as_strings(self.annotations[role])), ",", ".")
        return read_numbers(cells, Spelling(decimal="."))

    def _require(self, role: str, valid: np.ndarray, expected: str) -> None:
        if not valid.all():
            position = int(valid.argmin())
            text = self.annotations[role][position]
            found = f"the {role} {text!r}" if text else f"no {role}"
            raise InputError(f"Pair {self.pairs[position].id} has {found}. Write {expected}.")
