"""Compares a challenger, by its answers as a shadow, with the champion on the same traffic."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from scipy.stats import binomtest

from rcc.data.collections.capture import read_traffic
from rcc.data.collections.capture_store import is_capture
from rcc.data.pairs import Pairs
from rcc.data.relations import RELATIONS, is_right
from rcc.errors import InputError
from rcc.models.learner import Learner
from rcc.models.overlap import trained_on
from rcc.ops.paths import STORE
from rcc.ops.registry.versions import Registry, uri_of
from rcc.support.arrays import Texts
from rcc.support.files import write_text

_NOTE = STORE / "shadow-capture.txt"
# The newest of a capture. Their values are held in memory, to look each up in both models.
_MOST_PAIRS = 20_000


@dataclass(frozen=True)
class Shadowing:
    """Counts over the pairs that neither model was trained on.

    `right` and `wrong` count each model's claims on the labelled pairs where the two disagree.
    `lead` is the number of those that the challenger answered better, less those that it answered
    worse, where an abstention beats a wrong claim. `p_value` is that of its sign test.
    """

    pairs: int
    trained_on_pairs: int
    disagreements: int
    labelled: int
    labelled_disagreements: int
    right: dict[str, int]
    wrong: dict[str, int]
    lead: int
    p_value: float | None

    @classmethod
    def of(
        cls, models: list[Learner], pairs: Pairs, verdicts: dict[str, Texts], labels: Texts
    ) -> Self:
        """`verdicts` has the champion's and the challenger's. A missing label is an empty text."""
        new = ~np.any([trained_on(model, pairs) for model in models], axis=0)
        differ = new & (verdicts["champion"] != verdicts["challenger"])
        judged = differ & (labels != "")
        right = {name: is_right(said[judged], labels[judged]) for name, said in verdicts.items()}
        wrong = {n: np.isin(said[judged], RELATIONS) & ~right[n] for n, said in verdicts.items()}
        points = {name: right[name].astype(int) - wrong[name] for name in verdicts}
        gains = points["challenger"] - points["champion"]
        decided = int(np.count_nonzero(gains))
        return cls(
            int(new.sum()),
            int((~new).sum()),
            int(differ.sum()),
            int((new & (labels != "")).sum()),
            int(judged.sum()),
            {name: int(flags.sum()) for name, flags in right.items()},
            {name: int(flags.sum()) for name, flags in wrong.items()},
            int(np.sign(gains).sum()),
            float(binomtest(int((gains > 0).sum()), decided).pvalue) if decided else None,
        )

    @property
    def winner(self) -> str | None:
        """The model that was right significantly more often, if either was."""
        if self.p_value is None or self.p_value >= 0.05:
            return None
        return "challenger" if self.lead > 0 else "champion"

    def __str__(self) -> str:
        if not self.pairs:
            return "Shadow: the two have not yet both answered a pair that neither was trained on."
        lines = [
            f"Shadow: the two disagree on {self.disagreements:,} of {self.pairs:,} pairs "
            f"({self.disagreements / self.pairs:.0%}) that neither was trained on."
        ]
        if not self.labelled_disagreements:
            lines.append("None of those has a label, so nothing says who was right.")
        else:
            tallies = (
                f"the {name} was right {self.right[name]:,} and wrong {self.wrong[name]:,} times"
                for name in ("challenger", "champion")
            )
            lines.append(
                f"On the {self.labelled_disagreements:,} of those with a label, "
                f"{'; '.join(tallies)}. Any other answer was an abstention."
            )
        if self.p_value is not None:
            chance = "below 0.001" if self.p_value < 0.001 else f"of {self.p_value:.3f}"
            lines.append(f"A sign test of that difference has a p-value {chance}.")
        return "\n".join(lines)


def note_capture(root: Path, folder: Path) -> None:
    """Let `promote` find the folder. A server whose workspace is read-only goes on without."""
    with suppress(OSError):
        (root / STORE).mkdir(parents=True, exist_ok=True)
        write_text(root / _NOTE, str(folder))


def shadowing(
    registry: Registry, champion: ModelVersion, challenger: ModelVersion, folder: Path | None
) -> Shadowing | None:
    """Without a folder, use the one to which a server last wrote a shadow's answers."""
    noted = registry.tracker.root / _NOTE
    is_named = folder is not None
    if folder is None and noted.exists():
        folder = Path(noted.read_text())
    if folder is None or not (is_named or is_capture(folder)):
        return None
    traffic = read_traffic(folder, _MOST_PAIRS)
    names = [uri_of(champion), uri_of(challenger)]
    both = (traffic.records[["model", "shadow_model"]] == names).all(axis=1).to_numpy()
    if not (both.any() or is_named):
        return None
    records = traffic.records[both]
    verdicts = {
        "champion": records.verdict.to_numpy(str),
        "challenger": records.shadow_verdict.to_numpy(str),
    }
    labels = records.relation.fillna("").to_numpy(str)
    try:
        models: list[Any] = list(map(registry.load, names))
    except InputError:
        # The gates say why a version does not load.
        return None
    return Shadowing.of(models, traffic.pairs[both], verdicts, labels)
