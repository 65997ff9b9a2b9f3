"""Reads a model's traffic and labels, and gives its `Drift`: a record, sentences and a picture."""

import textwrap
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.decomposition import PCA

from rcc import catalog
from rcc.data.collections.capture import read_traffic
from rcc.data.collections.capture_store import is_capture
from rcc.data.collections.reading import read_labelled, read_pairs
from rcc.data.corpus import Corpus, inseparable
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pairs
from rcc.data.relations import RELATIONS, is_right
from rcc.data.shards.pairs import is_corpus
from rcc.errors import InputError
from rcc.inference.pairs.judge import judge
from rcc.models.features.sketch import sketches
from rcc.models.learner import Learner
from rcc.models.overlap import lacks_record, trained_on
from rcc.models.store import bundled
from rcc.ops.two_sample import (
    ALPHA,
    FEWEST_PAIRS,
    MOST_PAIRS,
    Reference,
    Trait,
    distinct,
    largest_changes,
    pooled_scaled,
    share,
    traits,
)
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Flags, Matrix
from rcc.training.evaluation import Outcomes, reliability
from rcc.training.tasks.pairs.evaluation import outcomes_of

# With many labels any gap is significant. Only one that would mislead a user counts as drift.
_TOLERATED_OVERCONFIDENCE = 0.1
_KEPT = ("pairs", "causal_pairs", "accuracy", "accuracy_interval", "calibration_error")
_REFERENCE, _TRAFFIC = "#9a9a9a", "#0072b2"
# A share of abstentions then has a standard error of at most 0.025.
_JUDGED_PAIRS = 400
# The kernel matrix grows with the square: with the reference's pairs, this is 144 MB.
_MOST_LAST = 5000


@dataclass(frozen=True, eq=False)
class Labelled:
    outcomes: Outcomes
    figures: dict[str, Any]
    is_surely_new: bool

    @classmethod
    def of(cls, model: Learner, corpus: Corpus) -> Self | None:
        """Score the usable pairs that the model was not trained on, if there are any."""
        seen = trained_on(model, corpus.pairs)
        corpus = corpus[~seen]
        answers = judge(model, corpus.pairs)
        usable = np.array([answer.verdict != "invalid" for answer in answers], dtype=bool)
        if not usable.any():
            return None
        corpus, answers = corpus[usable], list(compress(answers, usable))
        # Intervals resample groups, and a copy or a mirror image is no new evidence.
        groups = inseparable(corpus).astype(str)
        outcomes = replace(outcomes_of(corpus, answers), groups=groups)
        summary = outcomes.summary()
        figures = {key: summary[key] for key in _KEPT} | {"trained_on_pairs": int(seen.sum())}
        verdicts = [answer.verdict for answer in answers]
        claimed = np.isin(verdicts, RELATIONS)
        right = is_right(verdicts, corpus.labels)[claimed]
        figures |= {
            "claims": len(right),
            "claims_right": float(right.mean()) if len(right) else None,
            "claims_confidence": None,
            "overconfident": False,
        }
        if not model.gives_probabilities:
            figures["calibration_error"] = None
        elif len(right):
            stated = float(outcomes.probabilities.max(axis=1)[claimed].mean())
            _, at_best = wilson_interval(right.mean(), len(right), 0.01)
            figures["claims_confidence"] = stated
            figures["overconfident"] = bool(at_best < stated - _TOLERATED_OVERCONFIDENCE)
        return cls(outcomes, figures, not lacks_record(model))

    def __str__(self) -> str:
        found = self.figures
        was = "was not" if self.is_surely_new else "may have been"
        lines = [f"{found['pairs']:,} labelled pairs that the model {was} trained on:"]
        if found["accuracy"] is not None:
            low, high = found["accuracy_interval"]
            lines.append(
                f"The direction is right for {found['accuracy']:.0%} ({low:.0%} to {high:.0%}) "
                f"of the {found['causal_pairs']:,} that have one."
            )
        if found["claims_confidence"] is not None:
            lines.append(
                f"Its {found['claims']:,} claims were {found['claims_confidence']:.0%} sure on "
                f"average, and {found['claims_right']:.0%} of them were right."
            )
        if found["calibration_error"] is not None:
            lines.append(f"The calibration error is {found['calibration_error']:.3f}.")
        return "\n  ".join(lines)


@dataclass(frozen=True, eq=False)
class Drift:
    """How a model's traffic differs from its training corpus, from `drift`. Print it for sentences.

    Attributes
    ----------
    p_value : float
        That of the hypothesis that the traffic is drawn like the corpus, or like a part of it.
    alpha : float
        The p-value below which the traffic counts as different.
    distance : float
        The maximum mean discrepancy from the reference; 0 is none, and 0.3 is large.
    traits : list
        Figures of both sides, such as the share of series. Each has a `name`, a `meaning`, its
        values in the `reference` and in the `traffic`, and a `change` if they clearly differ.
    reference : str
        The part of the training corpus that the traffic is most like.
    pairs : int
        The number of distinct usable pairs that were compared.
    model : str
        The model's name.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> walks = np.random.default_rng(0).normal(size=(40, 2, 300)).cumsum(axis=2)
    >>> "more series" in rcc.drift(walks).changes
    True
    """

    model: str
    pairs: int
    reference: str
    p_value: float
    alpha: float
    distance: float
    traits: list[Trait]
    labelled: Labelled | None = field(repr=False)
    sketches: tuple[Matrix, Matrix] = field(repr=False)

    @property
    def drifted(self) -> bool:
        """Whether the pairs differ, or labels show the model's claims to be far too sure."""
        return self.p_value < self.alpha or self._is_overconfident

    @property
    def changes(self) -> list[str]:
        """What has changed, in phrases such as "fewer rows"."""
        found = [str(trait.change) for trait in largest_changes(self.traits)]
        if self.p_value >= self.alpha:
            found = []
        elif not found:
            found = ["other shapes"]
        return [*found, "more wrong claims"] if self._is_overconfident else found

    @property
    def headline(self) -> str:
        """The answer in one line."""
        if not self.drifted:
            return f"No drift: {self.pairs:,} pairs are like the {self.reference}."
        return f"Drift: {', '.join(self.changes)}."

    def to_dict(self) -> dict[str, Any]:
        """Return what `drift --json` prints."""
        plain = ("drifted", "changes", "model", "pairs", "reference", "p_value", "distance")
        return {key: getattr(self, key) for key in plain} | {
            "traits": [asdict(trait) for trait in self.traits],
            "labelled": self.labelled.figures if self.labelled else None,
        }

    def save(self, path: str | Path) -> None:
        """Draw the comparison.

        Parameters
        ----------
        path : str or Path
            A name that ends in .png, .svg or .pdf.
        """
        from rcc.support.drawing import save_picture

        save_picture(lambda: _draw(self), Path(path).expanduser())

    def __str__(self) -> str:
        p_value = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        lines = [
            self.headline,
            "",
            f"{self.pairs:,} pairs beside the {self.reference} of {self.model} "
            f"({p_value}, distance {self.distance:.2f}):",
        ]
        if self.p_value >= self.alpha:
            lines.append("  The test finds no difference.")
        else:
            changed = [f"  {trait}" for trait in largest_changes(self.traits)]
            lines += changed or ["  Their scatters have other shapes, though no one trait differs."]
        lines += ["", str(self.labelled or "No labelled pair is new to the model.")]
        if self.drifted:
            lines += ["", "Label some of these pairs, and train on them through `own.path`."]
        return "\n".join(lines)

    @property
    def _is_overconfident(self) -> bool:
        return self.labelled is not None and self.labelled.figures["overconfident"]


def _draw(drift: Drift) -> Figure:
    labelled = drift.labelled
    if labelled is not None and labelled.figures["calibration_error"] is None:
        labelled = None
    count = 3 if labelled else 2
    figure = Figure(figsize=(4.9 * count, 5.1), dpi=90, layout="constrained")
    figure.suptitle(textwrap.fill(drift.headline, 45 * count), fontweight="bold")
    panels = figure.subplots(1, count)
    _draw_traits(panels[0], drift)
    _draw_map(panels[1], drift)
    if labelled:
        _draw_calibration(panels[2], labelled.outcomes, labelled.figures["calibration_error"])
    figure.legend(loc="outside lower center", ncols=2, frameon=False, markerscale=2)
    return figure


def _draw_traits(axes: Axes, drift: Drift) -> None:
    rows, *shares = drift.traits
    places = np.arange(len(shares))
    for side, shift, colour in (("reference", -0.2, _REFERENCE), ("traffic", 0.2, _TRAFFIC)):
        bars = axes.barh(places + shift, [getattr(t, side) for t in shares], 0.4, color=colour)
        axes.bar_label(bars, fmt="{:.0%}", padding=2, fontsize="small")
    axes.set_yticks(places, [trait.name for trait in shares])
    for label, trait in zip(axes.get_yticklabels(), shares, strict=True):
        label.set_fontweight("bold" if trait.change in drift.changes else "normal")
    axes.set(xlim=(0, 1.12), ylim=(len(shares) - 0.4, -0.6))
    axes.set_xlabel("Share of the pairs; clear changes are bold")
    axes.set_title(f"Median rows: {rows.reference:,.0f} before, {rows.traffic:,.0f} now")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_map(axes: Axes, drift: Drift) -> None:
    points = pooled_scaled(*drift.sketches)
    shift = points[-drift.pairs :].mean(axis=0)
    shift /= np.linalg.norm(shift) + 1e-12
    along = points @ shift
    across = PCA(1, random_state=0).fit_transform(points - np.outer(along, shift))
    flat = np.column_stack([along, across])
    reference, traffic = flat[: -drift.pairs].T, flat[-drift.pairs :].T
    axes.scatter(
        reference[0],
        reference[1],
        s=10,
        color=_REFERENCE,
        linewidths=0,
        alpha=0.6,
        label=drift.reference,
    )
    axes.scatter(
        traffic[0], traffic[1], s=12, color=_TRAFFIC, linewidths=0, alpha=0.8, label="traffic"
    )
    axes.set(title="Each dot is a pair, and like pairs lie close", xticks=[], yticks=[])
    axes.set_xlabel("The direction in which the two differ most")


def _draw_calibration(axes: Axes, outcomes: Outcomes, error: float) -> None:
    stated, right, shares = reliability(*outcomes.top_relation(), outcomes.weights)
    axes.plot([0, 1], [0, 1], color="black", linestyle=":", linewidth=1)
    axes.plot(stated, right, "o-", color=_TRAFFIC)
    for x, y, part in zip(stated, right, shares, strict=True):
        count = f"{part * len(outcomes.labels):.0f}"
        axes.annotate(count, (x, y), (0, 7), textcoords="offset points", ha="center", size="small")
    axes.set(xlim=(0.2, 1.03), ylim=(-0.03, 1.1), ylabel="Share that was right")
    axes.set_xlabel("Stated probability; the numbers count pairs")
    axes.set_title(f"Labelled pairs: calibration error {error:.2f}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


class Asked(NamedTuple):
    """`answered_by` names the model that gave the last answer, where that was recorded."""

    pairs: Pairs
    labelled: Corpus | None = None
    answered_by: str | None = None


def read_asked(source: Any, last: int | None = None, options: ReadOptions | None = None) -> Asked:
    """Take a capture folder, any other collection's path, a `Corpus` or pairs."""
    if isinstance(source, Asked):
        return source
    if isinstance(source, Corpus):
        return Asked(source.pairs, source)
    if not isinstance(source, str | Path):
        return Asked(Pairs(source, lenient=True))
    if is_corpus(source):
        return read_asked(read_labelled(source))
    folder = Path(source).expanduser()
    if not is_capture(folder):
        return Asked(read_pairs(source, options))
    traffic = read_traffic(source, last and max(last, 1))
    labelled = None
    # Labels come late, so those of older pairs count too.
    with suppress(InputError):
        labelled = read_labelled(folder)
    return Asked(traffic.pairs, labelled, traffic.records.model.iloc[-1] if len(traffic) else None)


def model_that_answered(name: str | None) -> str | None:
    """Return what `load` takes for a capture's `answered_by`. None is the bundled model."""
    if name is None or name == bundled(catalog.task_entry("pairs").bundled).info_["name"]:
        return None
    if name.startswith("models:/") or name in catalog.UNTRAINED:
        return name
    raise InputError(
        f"{name!r} answered this traffic, and cannot be found by that name. "
        "Give its folder with --model."
    )


def measure_drift(
    model: Learner,
    pairs: Pairs,
    labelled: Corpus | None = None,
    reference: Pairs | None = None,
    last: int = MOST_PAIRS,
    alpha: float = ALPHA,
) -> Drift:
    """Compare the `last` pairs with the reference, and score the `last` labelled ones."""
    if not FEWEST_PAIRS <= last <= _MOST_LAST:
        raise InputError(f"`last` is from {FEWEST_PAIRS} to {_MOST_LAST:,} pairs, not {last:,}.")
    if not 0.005 <= alpha < 1:
        raise InputError(f"`alpha` is a probability of at least 0.005 and below 1, not {alpha}.")
    pairs = pairs[-last:]
    traffic = distinct(sketches(pairs))
    if len(traffic) < FEWEST_PAIRS:
        raise InputError(
            f"There are {len(traffic)} distinct usable pairs, and drift needs {FEWEST_PAIRS}."
        )
    known = Reference.of_model(model) if reference is None else Reference.of_pairs(reference)
    name, comparison = known.nearest(traffic, alpha)
    found = traits(known.parts[name], traffic, comparison.trait_p_values)
    if known.fresh is not None:
        before, now = (_abstains(model, side) for side in (known.fresh, pairs))
        found.append(share("abstentions", "pairs left undecided", before, now))
    return Drift(
        model.info_["name"],
        len(traffic),
        name,
        comparison.p_value,
        alpha,
        comparison.distance,
        found,
        None if labelled is None else Labelled.of(model, labelled[-last:]),
        (known.parts[name], traffic),
    )


def _abstains(model: Learner, pairs: Pairs) -> Flags:
    chosen = np.random.default_rng(0).permutation(len(pairs))[:_JUDGED_PAIRS]
    return np.array([verdict.verdict == "undecided" for verdict in judge(model, pairs[chosen])])
