"""The interface through which the pipeline, the registry and the server see every task.

The constants of costs, here and in each task, are rounded from timings on one busy core.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field, StrictFloat

from rcc.data.corpus import Embedded
from rcc.data.pairs import Pair
from rcc.data.relations import LABELS
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.models.classifiers.base import Calibration
from rcc.support.settings import Settings
from rcc.training.evaluation import Hits, Outcomes, Report

# The letters that NumPy sets aside for a number in an array of texts.
_NUMBER_AS_TEXT = 32
# The terms at which the estimate for one categorical column is capped.
_MOST_CATEGORIES = 100
Record = dict[str, Any]
# A served column of numbers. Checking stops at the first fault, as each report takes memory.
Numbers = Annotated[list[StrictFloat | None], Field(fail_fast=True)]
# In characters. A capture stores an id, and a refusal repeats a key, so their sizes are bounded.
LONGEST_ID = 1000
_LONGEST_KEY = 50


@dataclass(frozen=True)
class Cost:
    """What answering a served input will take, which `Task.cost` returns. Costs add up with `+`.

    Parameters
    ----------
    seconds : float, default=0
        The processor time.
    bytes : float, default=0
        The working memory.

    Examples
    --------
    >>> from rcc import extend
    >>> extend.Cost(seconds=0.5) + extend.Cost(seconds=1, bytes=4000)
    Cost(seconds=1.5, bytes=4000)
    """

    seconds: float = 0
    bytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.bytes + other.bytes)


class Size(NamedTuple):
    """The values in a piece of JSON, its longest text, and how many of its lists hold text."""

    values: int
    longest: int = 0
    text_lists: int = 0


def size_of(value: Any) -> Size:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return Size(1, len(value) if isinstance(value, str) else 0)
    types = set(map(type, value))
    values, longest, text_lists = len(value), 0, int(str in types or bool in types)
    if str in types:
        longest = max(len(cell) if isinstance(cell, str) else _NUMBER_AS_TEXT for cell in value)
    if list in types or dict in types:
        for inner in (size_of(cell) for cell in value if isinstance(cell, list | dict)):
            values, text_lists = values + inner.values, text_lists + inner.text_lists
            longest = max(longest, inner.longest)
    return Size(values, longest, text_lists)


def columns_cost(columns: Iterable[Any]) -> Cost:
    """Return the cost of reading columns, and of a few passes over them."""
    sizes = [size_of(column) for column in columns]
    values = sum(size.values for size in sizes)
    # NumPy makes every cell of a column as wide as its longest text, at four bytes a letter.
    widest = max((4 * size.values * size.longest for size in sizes), default=0)
    parsing = 0.015 * sum(size.text_lists for size in sizes)
    return Cost(parsing + 1e-6 * values + 2e-9 * widest, 80 * values + widest)


def term_count(column: Any, categorical: bool = False) -> int:
    """Return how many terms a column brings to a regression: a curve's, or one a category."""
    if isinstance(column, list | tuple) and (categorical or str in map(type, column)):
        return min(len(set(map(str, column))), _MOST_CATEGORIES)
    return 9


def holding_cost(rows: int, terms: int) -> Cost:
    """Return the cost of one regression that holds columns or groups fixed."""
    rank = min(rows, terms)
    return Cost(rows * terms * (2e-7 + 5e-10 * rank), 40 * (rows * terms + rank**2))


def own_id(item: Any) -> str | None:
    """Return the `id` of an input as text, if it has one that is a number or a text."""
    given = item.get("id") if isinstance(item, dict) else None
    return str(given) if type(given) in (str, int, float) and given != "" else None


def key_fault(item: Record, keys: Collection[str]) -> str | None:
    """Name the first unknown key. To ignore `ajust` would be to answer another question."""
    for key in item:
        if key not in keys:
            return f"{str(key)[:_LONGEST_KEY]}: unknown key. The keys are {', '.join(keys)}."
    return None


def input_fault(item: Any, keys: Iterable[str]) -> str | None:
    """Return what is wrong with an input's keys or its id. Its values are the task's to check."""
    if not isinstance(item, dict):
        return None
    if item.get("id") not in (None, "") and not 0 < len(own_id(item) or "") <= LONGEST_ID:
        return f"id: Give a number, or a text of at most {LONGEST_ID:,} characters."
    return key_fault(item, dict.fromkeys([*keys, "id"]))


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
    threshold : float, optional
        The probability that a served answer needs to be claimed. The attribute of that name is
        0.7 by default, and `given_threshold` is then None.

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

    def __init__(self, threshold: float | None = None) -> None:
        self.given_threshold = threshold
        self.threshold = DEFAULT_THRESHOLD if threshold is None else threshold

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

    def real_reports(self, model: Any, real: Path, splits: list[str]) -> dict[str, Report]:
        """Score a model on held-out splits of the real corpus, if this task can be."""
        return {}

    def held_out_real(self, real: Path, models: list[Any]) -> Any:
        """Return, as a corpus for `hits`, the real pairs that none of the models learned from."""
        return None

    def validate(self, classifier: Any, validation: Embedded) -> Report:
        """Score a trial of the search. The figures hold `log_loss`, which the search lowers."""
        # Imported late: a server draws nothing.
        from rcc.training.plots import draw_model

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

    def read_gate_set(self, path: Path, models: list[Any]) -> Any:
        """Read a user's own labelled items, refusing any from which one of the models learned."""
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
