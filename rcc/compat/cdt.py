"""Stand-ins for the Causal Discovery Toolbox's pairwise models: change the import, and run."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, NoReturn, Self

import networkx as nx
import numpy as np
import pandas as pd

from rcc.catalog import make_featurizer, make_learner
from rcc.data.collections.public import data_folder, find_benchmarks
from rcc.data.collections.reading import read_labelled, read_pairs
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import label_signs
from rcc.data.writing import as_csv
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.features.base import check_choice
from rcc.models.features.classic import residual_dependence, residual_variance
from rcc.models.features.kernel_mean.fourier import standardised
from rcc.models.features.measures.contingency import aligned_counts, bin_numbers, conditional_spread
from rcc.models.learner import Learner
from rcc.stats.scaling import TIE, unit_interval
from rcc.support.arrays import Floats
from rcc.support.compiled import thread_limit

__all__ = [
    "ANM",
    "CDS",
    "IGCI",
    "NCC",
    "RCC",
    "RECI",
    "BivariateFit",
    "Jarfo",
    "load_dataset",
    "read_causal_pairs",
]

# cdt's models each have their own names for the arguments of `fit`.
_FIT_NAMES = {"x_tr": "x", "y_tr": "y", "df": "x", "tar": "y"}
# cdt's models take these, and no score depends on them.
_WITHOUT_EFFECT = {"idx", "device", "verbose"}

_GRAPH_MODELS = (
    "CAM",
    "CCDr",
    "CGNN",
    "GES",
    "GIES",
    "GS",
    "IAMB",
    "Fast_IAMB",
    "Inter_IAMB",
    "LiNGAM",
    "MMPC",
    "PC",
    "SAM",
    "SAMv1",
)
_NOT_OFFERED = {
    "GNN": "Use ANM, or rcc.infer, which is trained already.",
    **dict.fromkeys(_GRAPH_MODELS, "rcc.discover finds the graph of a table."),
}


def _also_named(**aliases: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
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

    @_also_named(data="dataset")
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

    @_also_named(df="x")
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
        scores = self._predict(_frame_pairs(x), kwargs)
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

    @_also_named(**_FIT_NAMES)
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
        pairs = _frame_pairs(x)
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


def _frame_pairs(frame: pd.DataFrame) -> Pairs:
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
        Path(path).write_bytes(as_csv(rows).encode())


class RCC(TrainedModel):
    """The Randomized Causation Coefficient: a forest on a kernel mean embedding. It needs `fit`.

    Parameters
    ----------
    rand_coeff : int, default=333
        The number of random features in each of the three blocks.
    nb_estimators : int, default=500
        The number of trees.
    nb_min_leaves : int, default=20
        The fewest examples in a leaf.
    max_depth : int, optional
        The greatest depth of a tree. By default there is none.
    s : float, default=10
        The scale of the highest frequencies.
    njobs : int, optional
        The most threads to use.
    verbose : bool, optional
        It is ignored.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from rcc.compat.cdt import RCC
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 40, 200))
    >>> data = pd.DataFrame({"A": list(a), "B": list(a**2 + noise / 5)})
    >>> model = RCC(rand_coeff=20, nb_estimators=20, nb_min_leaves=2).fit(data, np.ones(40))
    >>> model.predict(data.iloc[0]) > 0
    True
    """

    def __init__(
        self,
        rand_coeff: int = 333,
        nb_estimators: int = 500,
        nb_min_leaves: int = 20,
        max_depth: int | None = None,
        s: float = 10,
        njobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.njobs, self.verbose = njobs, verbose
        self.learner = make_learner(
            "rcc",
            n_features=rand_coeff,
            # Frequencies have variance 2γ, and the highest of the three bands has 10γ.
            gamma=s**2 / 20,
            n_estimators=nb_estimators,
            min_samples_leaf=nb_min_leaves,
            max_depth=max_depth,
        )

    def featurize_row(self, x: Any, y: Any) -> Floats:
        """Return one pair's features, of shape (3 * rand_coeff,). They need no training.

        Parameters
        ----------
        x, y : array-like of shape (rows,)
            The two variables.
        """
        pair = [(np.ravel(x), np.ravel(y))]
        return np.asarray(self.learner.featurizer.fit(pair).transform(pair)[0], dtype=np.float64)


class Jarfo(TrainedModel):
    """Boosted trees on statistics of each direction, after Fonollosa's. It needs `fit`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from rcc.compat.cdt import Jarfo
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 40, 100))
    >>> data = pd.DataFrame({"A": list(a), "B": list(a**2 + noise / 5)})
    >>> Jarfo().fit(data, np.ones(40)).predict(data.iloc[0]) > 0
    True
    """

    def __init__(self) -> None:
        self.learner = make_learner("jarfo")


class NCC(TrainedModel):
    """The Neural Causation Coefficient: a network over points. It needs the extra `neural`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from rcc.compat.cdt import NCC
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 20, 100))
    >>> data = pd.DataFrame({"A": list(a), "B": list(a**2 + noise / 5)})
    >>> len(NCC().fit(data, np.ones(20), epochs=1).predict(data))
    20
    """

    def __init__(self) -> None:
        self.learner = make_learner("ncc")

    @_also_named(**_FIT_NAMES)
    def fit(
        self, x: pd.DataFrame, y: Any, epochs: int | None = None, *args: Any, **kwargs: Any
    ) -> Self:
        """Train the network, and return the model.

        Parameters
        ----------
        x : DataFrame of shape (pairs, 2)
            The columns `A` and `B`, with an array in each cell.
        y : array-like of shape (pairs,)
            The targets: 1, -1 or 0.
        epochs : int, optional
            The number of passes over the pairs.
        *args, **kwargs : Any
            cdt's other training settings. They are ignored, as the network is another.
        """
        if epochs is not None:
            self.learner.set_params(classifier__epochs=epochs)
        return super().fit(x, y)


class _Score(PairwiseModel):
    """A classic score, in its own units. It needs no training."""

    name: ClassVar[str]

    def _scores(self, pairs: Pairs, **settings: Any) -> Floats:
        featurizer = make_featurizer(self.name, **settings).fit(pairs)
        usable = np.array([pair.defect() is None for pair in pairs], dtype=bool)
        scores = np.zeros(len(pairs))
        scores[usable] = featurizer.transform(pairs[usable])[:, 0]
        return scores


class ANM(_Score):
    """The additive noise model: the cause is the variable on which the residuals depend less.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc.compat.cdt import ANM
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 300))
    >>> ANM().predict_proba((a, a**2 + noise / 5)) > 0
    True
    """

    name = "anm"

    def anm_score(self, x: Any, y: Any) -> float:
        """Return the log of HSIC between x and the residuals of y. Lower speaks for x→y.

        Parameters
        ----------
        x, y : array-like of shape (rows,)
            The supposed cause and effect.
        """
        return residual_dependence(*_varying(x, y))


class CDS(_Score):
    """Conditional distribution similarity: an effect keeps its shape as the cause varies.

    Parameters
    ----------
    ffactor, maxdev, minc : int
        cdt's settings of the bins. Only the defaults are offered; others are an `InputError`.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc.compat.cdt import CDS
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 300))
    >>> CDS().predict_proba((a, a**2 + noise / 5)) > 0
    True
    """

    name = "cds"

    def __init__(self, ffactor: int = 2, maxdev: int = 3, minc: int = 12) -> None:
        if (ffactor, maxdev, minc) != (2, 3, 12):
            raise InputError("CDS is offered only with ffactor=2, maxdev=3 and minc=12.")

    @_also_named(x_te="x", y_te="y")
    def cds_score(self, x: Any, y: Any) -> float:
        """Return how much the distribution of y varies with x. Lower speaks for x→y.

        Parameters
        ----------
        x, y : array-like of shape (rows,)
            The supposed cause and effect.
        """
        return conditional_spread(aligned_counts(*(bin_numbers(v, 2) for v in _varying(x, y))))


class RECI(_Score):
    """Regression error causal inference: the cause predicts the effect with the smaller error.

    Parameters
    ----------
    degree : int, default=3
        From 2 to 20. The fit has a constant and the powers from 3 to this, on values in [0, 1].

    Examples
    --------
    >>> import numpy as np
    >>> from rcc.compat.cdt import RECI
    >>> a, noise = np.random.default_rng(0).uniform(0, 1, (2, 300))
    >>> RECI().predict_proba((a, a**3 + noise / 10)) > 0
    True
    """

    name = "reci"

    def __init__(self, degree: int = 3) -> None:
        if degree not in range(2, 21):
            raise InputError(f"RECI's degree is a whole number from 2 to 20, not {degree!r}.")
        self.degree = degree

    def b_fit_score(self, x: Any, y: Any) -> float:
        """Return the mean squared error of y's fit on x. Lower speaks for x→y.

        Parameters
        ----------
        x, y : array-like of shape (rows,)
            The supposed cause and effect.
        """
        cause, effect = map(unit_interval, _varying(x, y))
        powers = cause[:, None] ** np.r_[0, 3 : self.degree + 1]
        return float(np.mean((effect - powers @ np.linalg.lstsq(powers, effect)[0]) ** 2))

    def _scores(self, pairs: Pairs, **settings: Any) -> Floats:
        return super()._scores(pairs) if self.degree == 3 else _both_ways(self.b_fit_score, pairs)


class BivariateFit(PairwiseModel):
    """Compare the errors of two smooth fits, one in each direction.

    Parameters
    ----------
    ffactor, maxdev, minc : int
        As in cdt, they have no effect.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc.compat.cdt import BivariateFit
    >>> a, noise = np.random.default_rng(0).uniform(-1, 1, (2, 300))
    >>> BivariateFit().predict_proba((a, a**2 + noise / 5)) > 0
    True
    """

    def __init__(self, ffactor: int = 2, maxdev: int = 3, minc: int = 12) -> None:
        pass

    def b_fit_score(self, x: Any, y: Any) -> float:
        """Return the mean squared error of standardised y's fit on x. Lower speaks for x→y.

        Parameters
        ----------
        x, y : array-like of shape (rows,)
            The supposed cause and effect.
        """
        return residual_variance(*_varying(x, y))

    def _scores(self, pairs: Pairs) -> Floats:
        return _both_ways(self.b_fit_score, pairs)


class IGCI(_Score):
    """Information-geometric causal inference, for links with little or no noise.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc.compat.cdt import IGCI
    >>> a = np.random.default_rng(0).uniform(0, 1, 300)
    >>> IGCI().predict_proba((a, a**3), ref_measure="uniform") > 0
    True
    """

    name = "igci"
    settings = ("ref_measure", "estimator")

    @_also_named(data="dataset")
    def predict_proba(
        self, dataset: Any, ref_measure: str = "gaussian", estimator: str = "entropy", **kwargs: Any
    ) -> float:
        """Return one pair's score, which is positive for a→b.

        Parameters
        ----------
        dataset : tuple
            The variables a and b, each of shape (rows,).
        ref_measure : str, default="gaussian"
            How they are scaled: "gaussian", "uniform" or "None".
        estimator : str, default="entropy"
            Either "entropy", or "integral", which is also called "slope".
        **kwargs : Any
            They are ignored.
        """
        return float(
            super().predict_proba(dataset, ref_measure=ref_measure, estimator=estimator, **kwargs)
        )

    def _scores(self, pairs: Pairs, **settings: Any) -> Floats:
        reference = str(settings.get("ref_measure", "gaussian"))
        estimator = settings.get("estimator", "entropy")
        check_choice("ref_measure", reference, ("gaussian", "uniform", "None"))
        check_choice("estimator", estimator, ("entropy", "integral", "slope"))
        estimator = "slope" if estimator == "integral" else estimator
        if reference != "None":
            return super()._scores(pairs, reference=reference, estimator=estimator)

        def lost_by_scaling(x: Floats, y: Floats) -> float:
            gaps = np.diff(np.sort(unit_interval(y))) > TIE
            return float(np.log(np.ptp(y)) * (gaps.mean() if estimator == "entropy" else 1))

        scaled = super()._scores(pairs, reference="uniform", estimator=estimator)
        return scaled + _both_ways(lost_by_scaling, pairs)


def _both_ways(cost: Callable[[Floats, Floats], float], pairs: Pairs) -> Floats:
    return np.array([0.0 if p.defect() else cost(p[1], p[0]) - cost(p[0], p[1]) for p in pairs])


def _varying(x: Any, y: Any) -> Pair:
    (pair,) = Pairs([(x, y)])
    if defect := pair.defect():
        raise InputError(defect)
    return pair


def load_dataset(name: str, shuffle: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read the Tübingen pairs that `rcc-causal fetch tuebingen` has downloaded.

    Parameters
    ----------
    name : str
        Only "tuebingen" is offered.
    shuffle : bool, default=False
        Whether to swap a fixed random half of the pairs. Otherwise `A` is always the cause.

    Returns
    -------
    data : DataFrame of shape (pairs, 2)
        The columns `A` and `B`, with an array in each cell.
    labels : DataFrame of shape (pairs, 1)
        The column `Target`, which is 1 or -1.

    Examples
    --------
    >>> from rcc.compat.cdt import load_dataset
    >>> data, labels = load_dataset("tuebingen")
    >>> list(data), list(labels)
    (['A', 'B'], ['Target'])
    """
    if name != "tuebingen":
        raise InputError(
            f"The data set {name!r} is not offered: only 'tuebingen' is. Read your own copy with "
            "read_causal_pairs or pandas."
        )
    if (path := find_benchmarks().get(name)) is None:
        raise InputError(
            f"{data_folder()} has no {name}. Run `rcc-causal fetch {name}`, or set RCC_DATA_DIR."
        )
    corpus = read_labelled(path)
    targets = np.ones(len(corpus))
    if shuffle:
        targets[np.random.default_rng(0).permutation(len(corpus))[::2]] = -1
    turned = label_signs(corpus.labels) != targets
    pairs = [p.swapped() if turn else p for p, turn in zip(corpus.pairs, turned, strict=True)]
    ids = [f"pair{pair.id.removeprefix('pair').lstrip('0')}" for pair in pairs]
    data = _frame([pair.values for pair in pairs], ids)
    return data, pd.DataFrame({"Target": targets}, index=data.index)


def read_causal_pairs(
    filename: str | Path | pd.DataFrame, scale: bool = False, **kwargs: Any
) -> pd.DataFrame:
    """Read pairs into the kind of frame that cdt's models take.

    Parameters
    ----------
    filename : str or Path or DataFrame
        A collection of pairs, or a frame whose cells in `A` and `B` are space-separated numbers.
    scale : bool, default=False
        Whether to standardise each variable.
    **kwargs : Any
        They are ignored.

    Returns
    -------
    DataFrame of shape (pairs, 2)
        The columns `A` and `B`, with an array in each cell. The index is `SampleID`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rcc.compat.cdt import read_causal_pairs
    >>> read_causal_pairs(pd.DataFrame({"A": ["1 2 3"], "B": ["1 4 9"]}))["B"][0]
    array([1., 4., 9.])
    """
    if isinstance(filename, pd.DataFrame):
        ids = list(filename.get("SampleID", filename.index))
        cells = zip(filename["A"], filename["B"], strict=True)
        pairs = Pairs(
            [cell.split() if isinstance(cell, str) else cell for cell in row] for row in cells
        )
    else:
        pairs = read_pairs(filename)
        ids = pairs.ids
    for pair in pairs:
        if pair.problem:
            remark(
                Code.NOTICE.of(detail=f"Pair {pair.id} is left empty. {pair.problem}"), stacklevel=2
            )
    return _frame([standardised(pair.values) if scale else pair.values for pair in pairs], ids)


def _frame(samples: list[Floats], ids: list[Any]) -> pd.DataFrame:
    columns = {name: [sample[:, i].copy() for sample in samples] for i, name in enumerate("AB")}
    return pd.DataFrame(columns, index=pd.Index(ids, name="SampleID"))


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """Let a script import what is not offered, and stop it only when it makes use of that."""
    if name not in _NOT_OFFERED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"cdt's {name} is not offered. {_NOT_OFFERED[name]}")

    return refuse
