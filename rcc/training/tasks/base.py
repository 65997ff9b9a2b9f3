"""The interface through which the pipeline, the registry and the server see every task."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, StrictFloat

from rcc.data.embedded import Embedded
from rcc.data.pairs import Pair
from rcc.data.relations import LABELS
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.models.classifiers.calibration import Calibration
from rcc.support.settings import Settings
from rcc.training.evaluation.outcomes import Outcomes
from rcc.training.evaluation.results import Hits, Report
from rcc.training.tasks.costs import Cost, size_of

Record = dict[str, Any]
# A served column of numbers. Checking stops at the first fault, as each report takes memory.
Numbers = Annotated[list[StrictFloat | None], Field(fail_fast=True)]
# In characters. Answers and captures repeat an id, so its size is bounded.
_LONGEST_ID = 1000


def own_id(item: Any) -> str | None:
    """Return the `id` of an input as text, if it has one that is a number or a short text."""
    given = item.get("id") if isinstance(item, dict) else None
    if type(given) in (str, int, float) and 0 < len(str(given)) <= _LONGEST_ID:
        return str(given)
    return None


def ids_of(inputs: list[Record]) -> list[str]:
    """Return the own id of each input, or else its position."""
    return [own_id(item) or str(number) for number, item in enumerate(inputs, 1)]


class Task(ABC):
    """A question that a model can be trained, registered and served to answer.

    A task has a corpus type of its own, with `len`, and a `Model`. Its examples are embedded in
    both orientations, so tuning, training and calibration are shared. The abstract members are
    all that a new task needs; `examples/my_task.py` is a whole one.

    Parameters
    ----------
    threshold : float, default=0.7
        The probability that a served answer needs to be claimed.

    Attributes
    ----------
    divisible : bool
        Set it in a subclass whose `answer` treats each input alone and accepts an `id` in it.
        The server then splits long requests and joins short ones.

    Examples
    --------
    >>> from rcc import extend
    >>> class TrendTask(extend.Task):
    ...     metric = "accuracy"
    ...     def scores(self, answers):
    ...         return [answer["rises"] for answer in answers]
    ...     def cost(self, item):
    ...         return extend.Cost(seconds=0.01)
    >>> print(*sorted(TrendTask.__abstractmethods__))  # What is left to write.
    answer embed evaluate hits read reference_inputs simulator write_shard
    """

    # The labels that its embedded examples may have.
    labels: ClassVar[tuple[str, ...]] = LABELS
    # The type of one input, from which MLflow derives a version's signature.
    input_type: ClassVar[Any] = Record
    shard_size: ClassVar[int] = 100
    # What the corpus's manifest, and so a model's `info_`, call the sizes and the simulator.
    manifest_keys: ClassVar[tuple[str, str]] = ("items", "simulate")
    # Whether `answer` treats each input alone and accepts an `id` in it, so that the server may
    # split a long request and join short ones.
    divisible: ClassVar[bool] = False

    def __init__(self, threshold: float = DEFAULT_THRESHOLD) -> None:
        self.threshold = threshold

    @property
    @abstractmethod
    def simulator(self) -> type[Settings]:
        """The type of its simulator's settings. Every field has a default."""

    @property
    @abstractmethod
    def metric(self) -> str:
        """What `evaluate` calls the mean of `hits`."""

    def sample(self, simulator: Any, numbers: range, seed: int, split: str) -> Any:
        """Draw items, each from a stream of its own. The split `unseen` has held-out families."""
        return simulator.sample(numbers, seed, split)

    @abstractmethod
    def write_shard(self, corpus: Any, path: Path) -> bytes:
        """Write through a `ShardFormat`. Return a digest for each item, joined.

        Parameters
        ----------
        corpus : Any
            The items that the simulator has drawn.
        path : Path
            The shard's file.
        """

    @abstractmethod
    def read(self, path: Path) -> Any:
        """Return the corpus that `write_shard` has stored.

        Parameters
        ----------
        path : Path
            A shard, or a folder of them.
        """

    def read_for_fitting(self, featurizer: Any, paths: Sequence[Path]) -> Any:
        """Return the part of the training shards to which a featurizer is fitted."""
        return self.read(paths[0])

    def fit_featurizer(self, featurizer: Any, corpus: Any) -> Any:
        return featurizer.fit(corpus)

    @abstractmethod
    def embed(self, featurizer: Any, corpus: Any) -> Embedded:
        """Return labelled examples; one item may give many.

        Parameters
        ----------
        featurizer : Featurizer
            It is fitted.
        corpus : Any
            What `read` returns.
        """

    def learn_real(self, model: Any, real: Path, simulated: Embedded, seed: int) -> Any:
        """Return the model after it has also learned from the real pairs in a folder.

        `simulated` holds the examples of the validation split.
        """
        return model

    def remember_own(self, model: Any, own: Path) -> None:  # noqa: B027
        """Let a model recognise the user's own items, in a folder of splits, that shaped it."""

    def real_reports(self, model: Any, real: Path, splits: list[str]) -> dict[str, Report]:
        """Score a model on held-out splits of the real corpus, if this task can be."""
        return {}

    def held_out_real(self, real: Path, models: list[Any]) -> Any:
        """Return, as a corpus for `hits`, the real pairs that none of the models learned from."""
        return None

    def validate(self, classifier: Any, validation: Embedded) -> Report:
        """Score a trial of the search. The figures hold `log_loss`, which the search lowers."""
        # Imported late: a server draws nothing.
        from rcc.training.evaluation.plots import draw_model

        raw = classifier.predict_symmetric(validation.forward, validation.mirrored)
        # The final model is calibrated, so a trial must not lose for timid probabilities.
        probabilities = Calibration().fit(raw, validation.labels, validation.weights).transform(raw)
        groups = np.arange(len(validation)).astype(str)
        outcomes = Outcomes(probabilities, validation.labels, validation.weights, groups)
        figures = outcomes.summary() | {"log_loss": outcomes.log_loss()}
        return Report(figures, draw=partial(draw_model, outcomes, {}))

    @abstractmethod
    def hits(self, model: Any, corpus: Any) -> Hits:
        """Return how well each item that can be scored is answered.

        Parameters
        ----------
        model : Model
            It is trained.
        corpus : Any
            What `read` returns.
        """

    @abstractmethod
    def evaluate(self, model: Any, corpus: Any) -> Record:
        """Return JSON figures, among them `metric`, `<metric>_interval` and `calibration_error`.

        Parameters
        ----------
        model : Model
            It is trained.
        corpus : Any
            What `read` returns.
        """

    def report(self, model: Any, corpus: Any) -> Report:
        """Return the figures of `evaluate`, with the curves and the picture that the task has."""
        return Report(self.evaluate(model, corpus))

    def merit(self, figures: Record) -> float:
        """Return the figure by which the challenger is chosen, on the validation split."""
        return float(figures[self.metric])

    def benchmarks(self) -> dict[str, Path | None]:
        """Return the public sets on which models are also scored; an absent one has no path."""
        return {}

    def read_benchmark(self, path: Path) -> Any:
        return self.read(path)

    def read_gate_set(self, path: Path, trained_on: Path) -> Any:
        """Read a user's own labelled items, refusing any that are in `trained_on` too."""
        raise InputError(f"{path}: this task takes no own_pairs. Remove that key from the policy.")

    def outside_inputs(self, stage: str) -> list[Path]:
        """Return the files outside the workspace on which a stage's result depends."""
        return []

    @abstractmethod
    def answer(self, model: Any, inputs: list[Record]) -> list[Record]:
        """Return a JSON record for each input. A bad one gets a short reason, and stops no other.

        Parameters
        ----------
        model : Model
            It is trained.
        inputs : list of dict
            The inputs of one request.
        """

    def answer_with_pairs(
        self, model: Any, inputs: list[Record]
    ) -> list[tuple[Record, Pair | None]]:
        """Return each answer with the pair that the model judged, if it is one to capture."""
        return [(answer, None) for answer in self.answer(model, inputs)]

    def cost(self, item: Record) -> Cost:
        """Estimate quickly what answering one input will take.

        The server refuses a request whose inputs cost more than its limits, before it starts.

        Parameters
        ----------
        item : dict
            Any JSON object, as it has not been checked yet.
        """
        values = size_of(item).values
        return Cost(0.001 + 2e-6 * values, 40 * values)

    @abstractmethod
    def reference_inputs(self) -> list[Record]:
        """Return a few small inputs, always the same."""

    @abstractmethod
    def scores(self, answers: list[Record]) -> list[float]:
        """Reduce answers to numbers, by which two runs of a model are compared.

        Parameters
        ----------
        answers : list of dict
            What `answer` returns.
        """

    def mirror(self, inputs: list[Record]) -> list[Record] | None:
        """Return the inputs in a form whose `scores` must be exactly negated, if there is one."""
        return None

    def reorder(self, inputs: list[Record]) -> list[Record] | None:
        """Return the inputs with their rows in another order, if that must not matter."""
        return None
