"""The conventions that all of cdt's pairwise models share."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from rcc.data.pairs import Pairs
from rcc.data.writing import write_csv
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.learner import Learner
from rcc.support.arrays import Floats
from rcc.support.compiled import thread_limit

FIT_NAMES = {"x_tr": "x", "y_tr": "y", "df": "x", "tar": "y"}
# cdt's models take these, and no score depends on them.
_WITHOUT_EFFECT = {"idx", "device", "verbose"}


def also_named(**aliases: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Accept other names for a method's arguments, as cdt's models each have their own."""

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def renamed(*args: Any, **kwargs: Any) -> Any:
            return method(*args, **{aliases.get(key, key): value for key, value in kwargs.items()})

        return renamed

    return decorate


class PairwiseModel:
    """A score is positive for a→b and negative for b→a. Despite its name, it is no probability."""

    # The keywords that change its scores. Every way to predict takes them.
    settings: ClassVar[tuple[str, ...]] = ()

    @also_named(data="dataset")
    def predict_proba(self, dataset: Any, idx: int = 0, **kwargs: Any) -> float:
        """Return one pair's score, which is positive for a→b. It is no probability.

        Parameters
        ----------
        dataset : tuple
            The variables a and b, each of shape (rows,).
        idx : int, default=0
            It is ignored.
        **kwargs : Any
            The model's own settings, which only `IGCI` has.
        """
        return self._predict(Pairs([dataset]), kwargs)[0]

    @also_named(df="x")
    def predict_dataset(
        self, x: pd.DataFrame, *, printout: str | Path | None = None, **kwargs: Any
    ) -> list[float]:
        """Return the score of each pair in a frame.

        Parameters
        ----------
        x : DataFrame of shape (pairs, 2)
            The columns `A` and `B`, with an array in each cell.
        printout : str or Path, optional
            A CSV file to which the scores are also written.
        **kwargs : Any
            As for `predict_proba`.
        """
        scores = self._predict(frame_pairs(x), kwargs)
        _print_out(printout, x.get("SampleID", x.index), scores)
        return scores

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Score pairs or orient a graph, by what is given.

        Parameters
        ----------
        x : DataFrame or Series or tuple or ndarray
            A frame of pairs, one of its rows, one pair, a first variable, or a table.
        *args : Any
            The second variable, or the table's networkx graph.
        **kwargs : Any
            As for `predict_proba`, `predict_dataset` or `orient_graph`.
        """
        if "graph" in kwargs or (args and isinstance(args[0], nx.Graph)):
            return self.orient_graph(x, *args, **kwargs)
        if args:
            return self.predict_proba((x, args[0]), *args[1:], **kwargs)
        if isinstance(x, pd.DataFrame):
            return self.predict_dataset(x, **kwargs)
        if isinstance(x, pd.Series):
            x = tuple(x.drop("SampleID", errors="ignore").iloc[:2])
        return self.predict_proba(x, **kwargs)

    def orient_graph(
        self,
        df_data: pd.DataFrame,
        graph: nx.Graph,
        printout: str | Path | None = None,
        **kwargs: Any,
    ) -> nx.DiGraph:
        """Direct each undirected edge, with the size of its score as `weight`.

        Directed edges stay. An edge that scores zero stays too, running both ways.

        Parameters
        ----------
        df_data : DataFrame of shape (rows, columns)
            The table. Every column becomes a node.
        graph : networkx graph
            The edges to direct.
        printout : str or Path, optional
            A CSV file to which the scores are also written.
        **kwargs : Any
            As for `predict_proba`.
        """
        oriented = nx.DiGraph(graph)
        edges = [
            (a, b)
            for a, b in nx.Graph(graph).edges
            if oriented.has_edge(a, b) and oriented.has_edge(b, a)
        ]
        if missing := [node for edge in edges for node in edge if node not in df_data.columns]:
            raise InputError(f"The graph's node {missing[0]!r} is no column of the data.")
        scores = [self.predict_proba((df_data[a], df_data[b]), **kwargs) for a, b in edges]
        for (a, b), score in zip(edges, scores, strict=True):
            oriented[a][b]["weight"] = oriented[b][a]["weight"] = abs(score)
            if score:
                oriented.remove_edge(*((b, a) if score > 0 else (a, b)))
        oriented.add_nodes_from(df_data.columns)
        _print_out(printout, [f"{a}-{b}" for a, b in edges], scores)
        return oriented

    def _predict(self, pairs: Pairs, keywords: dict[str, Any]) -> list[float]:
        if unknown := sorted(keywords.keys() - {*self.settings, *_WITHOUT_EFFECT}):
            remark(
                Code.NOTICE.of(detail=f"{type(self).__name__} ignores {', '.join(unknown)}."),
                stacklevel=4,
            )
        settings = {key: value for key, value in keywords.items() if key in self.settings}
        return [float(score) for score in self._scores(pairs, **settings)]

    def _scores(self, pairs: Pairs) -> Floats:
        raise NotImplementedError


class TrainedModel(PairwiseModel):
    """A model that needs `fit`. Its `learner` can be saved with `rcc.save`."""

    learner: Learner
    njobs: int | None = None

    @also_named(**FIT_NAMES)
    def fit(self, x: pd.DataFrame, y: Any) -> Self:
        """Train on labelled pairs, and return the model.

        Parameters
        ----------
        x : DataFrame of shape (pairs, 2)
            The columns `A` and `B`, with an array in each cell.
        y : array-like of shape (pairs,)
            The targets: 1, -1 or 0. A Series or a frame is matched to the pairs by id.
        """
        if isinstance(y, pd.DataFrame):
            y = y.set_index("SampleID") if "SampleID" in y else y
            y = y["Target"] if "Target" in y else y.iloc[:, 0]
        pairs = frame_pairs(x)
        if isinstance(y, pd.Series) and y.index.is_unique:
            matching = [ids for ids in (x.index, x.get("SampleID", [])) if set(ids) == set(y.index)]
            y = y.loc[matching[-1 if y.index.name == "SampleID" else 0]] if matching else y
        with thread_limit(self.njobs):
            self.learner.fit(pairs, y)
        return self

    def _scores(self, pairs: Pairs) -> Floats:
        if not hasattr(self.learner, "classes_"):
            raise InputError("Call fit first, or use rcc.load(), which is trained already.")
        with thread_limit(self.njobs):
            return self.learner.causation_score(pairs)


def frame_pairs(frame: pd.DataFrame) -> Pairs:
    """Read the columns A and B, or else the only two beside SampleID."""
    names = [name for name in getattr(frame, "columns", []) if name != "SampleID"]
    names = ["A", "B"] if {"A", "B"} <= set(names) else names
    if len(names) != 2 or (len(frame) and all(map(np.isscalar, frame[names].iloc[:, 0]))):
        raise InputError(
            "Expected a DataFrame with a pair in each row: two columns, such as A and B, that hold "
            "an array in each cell."
        )
    return Pairs((np.ravel(a), np.ravel(b)) for a, b in frame[names].itertuples(index=False))


def _print_out(path: str | Path | None, ids: Iterable[Any], scores: list[float]) -> None:
    if path is not None:
        rows = [{"SampleID": i, "Predictions": s} for i, s in zip(ids, scores, strict=True)]
        with Path(path).open("w", encoding="utf-8", newline="") as stream:
            write_csv(rows, stream)
