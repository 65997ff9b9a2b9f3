"""The functions that `import rcc` offers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc import catalog
from rcc.data.cells.array_likes import aligned
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pairs
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, announce, collected
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.pairs.columns import judge_asked
from rcc.inference.pairs.judge import judge
from rcc.inference.pairs.verdict import Verdict
from rcc.models.base import Model
from rcc.models.store import BUNDLED, bundled, restore
from rcc.preparation.prepare import prepare
from rcc.preparation.question import Question, as_table, of_values

if TYPE_CHECKING:
    from rcc.inference.arrow import Arrow
    from rcc.ops.drift import Drift
    from rcc.preparation.knowledge import Knowledge
    from rcc.present.effect.effect import Effect
    from rcc.present.explanation.explanation import Explanation
    from rcc.present.graph.graph import Graph
    from rcc.present.report.report import Report
    from rcc.training.audit.audit import Audit
    from rcc.training.benchmark.graph.result import GraphBenchmark
    from rcc.training.benchmark.result import Benchmark

ModelSource = Model | str | Path | None


def load(source: str | Path | None = None, *, task: str | None = None) -> Any:
    """Load a model that is ready to answer.

    Parameters
    ----------
    source : str or Path, optional
        A model's folder, a registered version such as `models:/rcc@champion`, or a classic
        score's name such as `reci`. By default it is the task's bundled model.
    task : str, optional
        One of `pairs`, `graph`, `arrow`, `lag` and `noise_form`, or a plugin's task. It picks the
        bundled model, which by default is that of pairs. Any other model must suit it.

    Returns
    -------
    Model
        A `Learner` for pairs, and otherwise the task's own kind of model.

    Examples
    --------
    >>> import rcc
    >>> rcc.load().classes_.tolist()
    ['backward', 'confounded', 'forward', 'independent']
    >>> rcc.load(task="graph").task
    'graph'
    """
    entry = catalog.task_entry(task or catalog.DEFAULT_TASK)
    if source is None:
        if entry.bundled is None:
            raise InputError(f"No model of the task {task} is bundled. Name a model.")
        source = BUNDLED / entry.bundled
    if str(source).startswith("models:/"):
        from rcc.ops.registry.versions import Registry

        model = Registry.open().load(str(source))
    elif source in catalog.UNTRAINED and not Path(source).is_dir():
        model = catalog.make_learner(str(source)).without_training()
    else:
        model = restore(Path(source))
    if not isinstance(model, Model):
        raise InputError(f"{source} holds a featurizer, not a model.")
    return model if task is None else _suited(model, task)


def infer(
    x: Any,
    y: Any,
    *,
    model: ModelSource = None,
    threshold: float | None = None,
    adjust: Any = None,
    group: Any = None,
    time: Any = None,
    counts: Any = None,
    numeric: Sequence[str] = (),
) -> Verdict:
    """Judge whether `x` causes `y`, from the shape of their scatter.

    Parameters
    ----------
    x, y : array-like of shape (rows,)
        Numbers, categories or dates. A row with a missing or infinite value is dropped.
    model : Learner or str or Path, optional
        A model, or a source for `load`. By default it is the bundled one.
    threshold : float, optional
        The probability that a relation needs to be claimed. By default it is what keeps the
        model's promise, or 0.7 for a model without one.
    adjust : array-like of shape (rows,), or several, optional
        The values to hold fixed: one column, a list or dict of columns, or a frame.
    group : array-like of shape (rows,), optional
        Rows with one value are one subject or site, and are compared within it.
    time : array-like of shape (rows,), optional
        Rows are moments ordered by this, and lags count as evidence.
    counts : array-like of shape (rows,), optional
        For how many cases each row stands.
    numeric : sequence of str, optional
        Which of "x", "y" and the adjusted columns hold no codes, whatever they look like.

    Returns
    -------
    Verdict
        The answer, with a probability for each relation. It is `undecided` if no claim is safe.

    Raises
    ------
    InputError
        If nothing can be said of the data, as when a column is constant.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 4, 500)
    >>> response = np.sin(dose) + rng.normal(0, 0.2, 500)
    >>> rcc.infer(dose, response).verdict
    'forward'
    >>> rcc.infer(response, dose).verdict
    'backward'
    """
    learner = _resolve(model, "pairs")
    # A name may say that a column holds codes, which only a table's preparation looks for.
    names = (getattr(values, "name", None) for values in (x, y))
    if all(told is None for told in (adjust, group, time, counts, *names)):
        (verdict,) = judge(learner, Pairs([(x, y)], lenient=True), threshold, numeric=numeric)
    else:
        prepared = prepare(*of_values(x, y, adjust, group, time, counts, numeric))
        verdict = judge_asked(learner, prepared, threshold).verdict
    if verdict.verdict == "invalid":
        raise InputError(verdict.reason)
    announce(one for one in verdict.diagnostics if one.kind is Code.MISSING_CODE)
    return verdict


def infer_all(
    pairs: Any, *, model: ModelSource = None, threshold: float | None = None
) -> list[Verdict]:
    """Judge many pairs at once, which is faster than calling `infer` on each.

    Parameters
    ----------
    pairs : Pairs or iterable
        Each item is two array-likes of shape (rows,). Pairs may differ in length.
    model : Learner or str or Path, optional
        A model, or a source for `load`. By default it is the bundled one.
    threshold : float, optional
        The probability that a relation needs to be claimed. By default it is what keeps the
        model's promise, or 0.7 for a model without one.

    Returns
    -------
    list of Verdict
        One for each pair, in order. A bad pair is `invalid`, and the rest are still answered.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 4, 500)
    >>> response = np.sin(dose) + rng.normal(0, 0.2, 500)
    >>> [v.verdict for v in rcc.infer_all([(dose, response), (dose, np.ones(500))])]
    ['forward', 'invalid']
    """
    return judge(_resolve(model, "pairs"), Pairs(pairs, lenient=True), threshold)


def explain(
    x: Any,
    y: Any,
    *,
    model: ModelSource = None,
    threshold: float | None = None,
    corpus: Corpus | None = None,
    adjust: Any = None,
    group: Any = None,
    time: Any = None,
    counts: Any = None,
    numeric: Sequence[str] = (),
) -> "Explanation":
    """Judge a pair as `infer` does, and show why it gets that verdict.

    Parameters
    ----------
    x, y : array-like of shape (rows,)
        Numbers, categories or dates.
    model : Learner or str or Path, optional
        A model, or a source for `load`. By default it is the bundled one.
    threshold : float, optional
        The probability that a relation needs to be claimed. By default it is what keeps the
        model's promise, or 0.7 for a model without one.
    corpus : Corpus, optional
        The labelled pairs among which to look for similar ones. By default they are simulated.
    adjust : array-like of shape (rows,), or several, optional
        The values to hold fixed: one column, a list or dict of columns, or a frame.
    group, time : array-like of shape (rows,), optional
        Each row's subject or site, and its moment, as for `infer`.
    counts : array-like of shape (rows,), optional
        For how many cases each row stands.
    numeric : sequence of str, optional
        Which of "x", "y" and the adjusted columns hold no codes, whatever they look like.

    Returns
    -------
    Explanation
        The verdict with its evidence, which can be saved as a web page or a picture.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 4, 500)
    >>> why = rcc.explain(dose, np.sin(dose) + rng.normal(0, 0.2, 500))
    >>> why.verdict.verdict
    'forward'
    """
    from rcc.present.explanation.evidence import gather
    from rcc.present.explanation.explanation import Explanation, from_table

    x, y = aligned(*(list(values) if isinstance(values, Iterator) else values for values in (x, y)))
    table, question = of_values(x, y, adjust, group, time, counts, numeric)
    judged, scales = from_table(_resolve(model, "pairs"), table, question, threshold, (x, y))
    announce(one for one in judged.verdict.diagnostics if one.kind is Code.MISSING_CODE)
    return Explanation(gather(judged, corpus), scales)


def audit(
    pairs: Any,
    labels: Any,
    *,
    splits: Any = None,
    groups: Any = None,
    unlabelled: Any = None,
    margin: float = 0.1,
) -> "Audit":
    """Check labelled pairs for leaks: shortcuts and copies that give their labels away.

    Parameters
    ----------
    pairs : Pairs or iterable
        Each item is two array-likes of shape (rows,).
    labels : array-like of shape (pairs,)
        Relations or their names, or 1 (x causes y), -1 (y causes x) and 0 (neither).
    splits : array-like of shape (pairs,), optional
        The name of each pair's split, such as "train". Copies are sought across splits.
    groups : array-like of shape (pairs,), optional
        The name of each pair's group. By default each pair is a group of its own.
    unlabelled : Pairs or iterable, optional
        Pairs that you mean to ask about. The audit says whether they lie outside the corpus.
    margin : float, default=0.1
        How far a shortcut's accuracy must beat chance to count as a leak.

    Returns
    -------
    Audit
        A record of each check, and of those that fail.

    Examples
    --------
    Here every cause is a whole number, which gives it away.

    >>> import numpy as np, rcc
    >>> rng = np.random.default_rng(0)
    >>> pairs = [(v, v + rng.normal(size=100)) for v in rng.integers(1, 13, (30, 100))]
    >>> found = rcc.audit(pairs, [1] * 30)
    >>> "distinct_values" in [leak["check"] for leak in found.leaks]
    True
    """
    from rcc.training.audit.audit import by_split, run_audit
    from rcc.training.audit.settings import AuditSettings

    pairs = Pairs(pairs, lenient=True)
    corpus = Corpus.of(pairs, labels, groups=range(len(pairs)) if groups is None else groups)
    own = None if unlabelled is None else Pairs(unlabelled, lenient=True)
    return run_audit(
        by_split(corpus, splits), own, AuditSettings.parse({"margin": margin}, "audit"), 0
    )


def benchmark(
    methods: Any,
    sets: Any = None,
    *,
    seed: int = 0,
    out: str | Path | None = None,
    jobs: int | None = None,
    task: str = "pairs",
    edges: Any = None,
    time: str | None = None,
    condition: str | None = None,
    intervened: Mapping[Any, Sequence[str]] | None = None,
    timeout: float | None = None,
) -> "Benchmark | GraphBenchmark":
    """Score methods on labelled sets under one protocol, and compare each with the first.

    Parameters
    ----------
    methods : method or list or dict
        One method, several, or a dict from names to them. A method is "bundled", a model or its
        source, a classic score's name, a function from two arrays of shape (rows,) to a score
        that is positive if the first causes the second, such a function's address as
        "module:function", or the path of a file of scores. For graphs it is "bundled", a graph
        model, a peer such as "pc", or a function from a DataFrame to edges, or its address.
    sets : set or list or dict, optional
        One set, several, or a dict from names to them. A set is a known set's name, a labelled
        collection's path or a `Corpus`. By default all known sets that are at hand are used.
        For graphs it is a known set's name, a table, or a folder with a table and `edges.csv`.
    seed : int, default=0
        It decides which way round each pair is shown, or the order of a table's columns.
    out : str or Path, optional
        Where to save the results. With a folder, a run on pairs that was stopped resumes.
    jobs : int, optional
        The number of processes. By default a slow method gets all cores, and a quick one gets one.
    task : {"pairs", "graph"}, default="pairs"
        What the methods find. `jobs` is for pairs only, and the keywords below are for graphs.
    edges : str or Path or pairs of names or networkx graph or DataFrame, optional
        The true edges of your own table, or their file.
    time, condition : str, optional
        The columns of your own table that order its rows, and that name their experiments.
    intervened : dict, optional
        For a value of `condition`, the columns that it acted on.
    timeout : float, optional
        The seconds that a peer or a function may take on one table. By default it is 600.

    Returns
    -------
    Benchmark
        A list with one dictionary for each set and method.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> causes = np.random.default_rng(0).uniform(0, 1, (10, 200))
    >>> cubes = rcc.Corpus.of([(x, x**3 + x.mean() * x) for x in causes], [1] * 10)
    >>> results = rcc.benchmark({"igci": "igci", "no idea": lambda x, y: 0}, cubes)
    >>> [(result["method"], result["accuracy"]) for result in results]
    [('igci', 1.0), ('no idea', 0.5)]
    """
    from rcc.training.benchmark.options import check_options
    from rcc.training.benchmark.protocol import open_methods, open_sets, run_benchmark

    target = None if out is None else Path(out).expanduser()
    told = {"time": time, "condition": condition, "intervened": intervened}
    check_options(task, {"jobs": jobs}, told | {"edges": edges, "timeout": timeout})
    if task == "graph":
        from rcc.training.benchmark.graph.methods import open_methods as open_finders
        from rcc.training.benchmark.graph.protocol import run_benchmark as run_graphs
        from rcc.training.benchmark.graph.sets import open_sets as open_graphs

        question = Question(time=time, condition=condition, intervened=intervened)
        finders = open_finders(methods, lambda source: _resolve(source, "graph"))
        return run_graphs(finders, open_graphs(sets, edges, question), seed, timeout, target)
    opened = open_methods(methods, lambda source: _resolve(source, "pairs"))
    return run_benchmark(opened, open_sets(sets, seed), target, jobs)


def discover(
    frame: Any,
    *,
    model: ModelSource = None,
    columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    knowledge: "Knowledge | str | Path | None" = None,
    skeleton: Any = None,
    target: str | None = None,
    threshold: float | None = None,
    bootstrap: int = 0,
    random_state: int = 0,
    adjust: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    counts: str | None = None,
    exclude: Sequence[str] = (),
    numeric: Sequence[str] = (),
    randomised: Sequence[str] = (),
    na: Sequence[str | float] = (),
    condition: str | None = None,
    intervened: Mapping[Any, Sequence[str]] | None = None,
) -> "Graph":
    """Find which columns of a table are directly linked, and which way each link runs.

    Parameters
    ----------
    frame : DataFrame or dict or ndarray or str or Path
        The table, of shape (rows, columns), or its file.
    model : Model or str or Path, optional
        A graph model, or a source for `load`. By default it is the bundled one.
    columns : sequence of str, optional
        The columns to use. By default these are all but constants, identifiers, free text and
        those computed from others.
    categorical : sequence of str, optional
        The columns whose numbers are only names.
    knowledge : Knowledge or str or Path, optional
        Tiers, forbidden and required edges, or a file of them in Tetrad's format.
    skeleton : pairs of names or networkx graph, optional
        If it is given, exactly these edges are directed, and no others are sought.
    target : str, optional
        A column, of which the graph then says whether predicting it is causal.
    threshold : float, optional
        The probability that an edge needs. By default a link must be likelier than none.
    bootstrap : int, default=0
        How many half-samples of the rows measure each edge's `stability`.
    random_state : int, default=0
        The seed of the half-samples.
    adjust : sequence of str, optional
        The columns to hold fixed. They, the group and the time are no nodes of the graph.
    group : str, optional
        The column of subjects or sites, within which rows are compared.
    time : str, optional
        The column that orders the rows, so that lags count as evidence.
    counts : str, optional
        A column that says for how many cases each row stands.
    exclude : sequence of str, optional
        Columns to do without.
    numeric : sequence of str, optional
        Columns whose numbers are amounts as they stand: no identifiers, counts or codes.
    randomised : sequence of str, optional
        Columns that were assigned at random, so that nothing in the table causes them.
    na : sequence, optional
        Values that mean missing.
    condition : str, optional
        The column that names the experiment or regime of each row.
    intervened : dict, optional
        For a value of `condition`, the columns that it acted on. Those of the rest are inferred.

    Returns
    -------
    Graph
        It has no cycle, unless series feed back. An edge whose direction the data cannot tell
        is not `oriented`.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> sun, dice, noise = np.random.default_rng(0).uniform(-2, 2, (3, 500))
    >>> graph = rcc.discover({"sun": sun, "dice": dice, "growth": sun**2 + noise / 3})
    >>> [(edge.cause, edge.effect) for edge in graph.edges]
    [('sun', 'growth')]
    """
    from rcc.inference.graph.discovery import find_graph
    from rcc.present.graph.graph import Graph

    told: dict[str, Any] = {"adjust": adjust, "group": group, "time": time, "knowledge": knowledge}
    told |= {"counts": counts, "exclude": exclude, "numeric": numeric, "randomised": randomised}
    told |= {"condition": condition, "intervened": intervened}
    question = Question(outcome=target, columns=columns, is_joint=True, **told)
    with _answering(frame, categorical, na) as (table, diagnostics):
        graph_model = _resolve(model, "graph")
        found = find_graph(
            graph_model, table, question, skeleton, threshold, bootstrap, random_state
        )
        diagnostics += found.diagnostics
    return Graph.of(found)


def effect(
    frame: Any,
    cause: str,
    outcome: str,
    *,
    adjust: Sequence[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    knowledge: "Knowledge | str | Path | None" = None,
    categorical: Sequence[str] = (),
    model: ModelSource = None,
    counts: str | None = None,
    exclude: Sequence[str] = (),
    numeric: Sequence[str] = (),
    randomised: Sequence[str] = (),
    na: Sequence[str | float] = (),
    weights: str | None = None,
    instrument: Sequence[str] = (),
    by: str | None = None,
    on_treated: bool = False,
    reference: str | None = None,
) -> "Effect":
    """Estimate how much `outcome` changes with `cause`, in their own units, with a 95% interval.

    Parameters
    ----------
    frame : DataFrame or dict or str or Path
        The table, of shape (rows, columns), or its file.
    cause : str
        A column of numbers, of two values or of categories.
    outcome : str
        A column of numbers or of two values.
    adjust : sequence of str, optional
        Exactly the columns to hold fixed; `[]` holds none. By default they are read from the
        table's graph and from `knowledge`.
    group : str, optional
        The column of subjects or sites. Rows are compared within it, where the cause varies.
    time : str, optional
        The column that orders the rows.
    knowledge : Knowledge or str or Path, optional
        Tiers, forbidden and required edges, or a file of them in Tetrad's format.
    categorical : sequence of str, optional
        The columns whose numbers are only names.
    model : Model or str or Path, optional
        A graph model, or a source for `load`. By default it is the bundled one.
    counts : str, optional
        A column that says for how many cases each row stands.
    exclude : sequence of str, optional
        Columns to do without.
    numeric : sequence of str, optional
        Columns whose numbers are amounts as they stand: no identifiers, counts or codes.
    randomised : sequence of str, optional
        Columns that were assigned at random, so that nothing in the table causes them.
    na : sequence, optional
        Values that mean missing.
    weights : str, optional
        A column of sampling weights.
    instrument : sequence of str, optional
        Columns that move the cause, and the outcome only through it.
    by : str, optional
        A column in each of whose values, or quarters, the effect is given too.
    on_treated : bool, default=False
        Whether to average over the treated rows alone.
    reference : str, optional
        The level of the cause with which the others are compared.

    Returns
    -------
    Effect
        The estimate, what was held fixed and why, and any reason to doubt it.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> age, chance, noise = np.random.default_rng(0).standard_normal((3, 2000))
    >>> table = {"age": age, "dose": age + chance, "relief": 2 * (age + chance) + age**2 + noise}
    >>> round(rcc.effect(table, "dose", "relief", adjust=["age"]).effect, 1)
    2.0
    """
    from rcc.inference.effects.measuring import Contrast
    from rcc.inference.effects.question import find_effect
    from rcc.present.effect.text import answered

    told: dict[str, Any] = {"adjust": adjust, "group": group, "time": time, "knowledge": knowledge}
    told |= {"counts": counts, "exclude": exclude, "numeric": numeric, "randomised": randomised}
    told |= {"weights": weights, "instrument": instrument, "by": by}
    is_open = adjust is None
    question = Question([cause], outcome, None if is_open else (), is_open, **told)
    with _answering(frame, categorical, na) as (table, diagnostics):
        graph_model = _resolve(model, "graph") if is_open else None
        found = answered(find_effect(graph_model, table, question, Contrast(on_treated, reference)))
        diagnostics += found.diagnostics
    return found


def report(
    frame: Any,
    target: str,
    *,
    columns: Sequence[str] | None = None,
    adjust: Sequence[str] = (),
    group: str | None = None,
    time: str | None = None,
    knowledge: "Knowledge | str | Path | None" = None,
    categorical: Sequence[str] = (),
    model: ModelSource = None,
    counts: str | None = None,
    exclude: Sequence[str] = (),
    numeric: Sequence[str] = (),
    randomised: Sequence[str] = (),
    na: Sequence[str | float] = (),
    weights: str | None = None,
) -> "Report":
    """Find what drives `target`: each other column's role, and its effect with a 95% interval.

    Parameters
    ----------
    frame : DataFrame or dict or str or Path
        The table, of shape (rows, columns), or its file.
    target : str
        A column of numbers or of two values.
    columns : sequence of str, optional
        The columns to study. By default these are all but constants, identifiers, free text and
        those computed from others.
    adjust : sequence of str, optional
        The columns to hold fixed for every effect, besides those that the graph calls for.
    group : str, optional
        The column of subjects or sites, within which rows are compared.
    time : str, optional
        The column that orders the rows.
    knowledge : Knowledge or str or Path, optional
        Tiers, forbidden and required edges, or a file of them in Tetrad's format.
    categorical : sequence of str, optional
        The columns whose numbers are only names.
    model : Model or str or Path, optional
        A graph model, or a source for `load`. By default it is the bundled one.
    counts : str, optional
        A column that says for how many cases each row stands.
    exclude : sequence of str, optional
        Columns to do without.
    numeric : sequence of str, optional
        Columns whose numbers are amounts as they stand: no identifiers, counts or codes.
    randomised : sequence of str, optional
        Columns that were assigned at random, so that nothing in the table causes them.
    na : sequence, optional
        Values that mean missing.
    weights : str, optional
        A column of sampling weights.

    Returns
    -------
    Report
        The ranked drivers, which can be saved as one web page.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> sun, dice, noise = np.random.default_rng(0).standard_normal((3, 500))
    >>> garden = {"sun": sun, "dice": dice, "growth": 3 * sun + noise}
    >>> known = rcc.Knowledge(tiers=[["sun", "dice"], ["growth"]])
    >>> [(d.column, d.role) for d in rcc.report(garden, "growth", knowledge=known).drivers]
    [('sun', 'cause'), ('dice', 'unrelated')]
    """
    from rcc.present.origin import of_call
    from rcc.present.report.report import build_report

    told: dict[str, Any] = {"adjust": adjust, "group": group, "time": time, "knowledge": knowledge}
    told |= {"counts": counts, "exclude": exclude, "numeric": numeric, "randomised": randomised}
    told = {"columns": None if columns is None else list(columns), "weights": weights} | told
    question = Question(outcome=target, is_joint=True, **told)
    with _answering(frame, categorical, na) as (table, diagnostics):
        origin = of_call(frame, table, target, told | {"categorical": categorical, "na": na})
        found = build_report(_resolve(model, "graph"), table, question, origin)
        diagnostics += [one for one in found.diagnostics if not one.leaves_out]
    return found


def arrow_of_time(
    series: Any, *, model: ModelSource = None, threshold: float = DEFAULT_THRESHOLD
) -> "Arrow":
    """Judge whether a series runs forward or backward in time.

    Parameters
    ----------
    series : array-like of shape (rows,)
        Equally spaced numbers. Mark each gap with NaN; a pandas index is not read.
    model : Model or str or Path, optional
        A model of the task `arrow`, or a source for `load`. By default it is the bundled one.
    threshold : float, default=0.7
        The probability that a direction needs to be claimed.

    Returns
    -------
    Arrow
        The answer. It is `undecided` for a series that looks the same both ways.

    Raises
    ------
    InputError
        If the series cannot be judged, as when it holds categories.

    Examples
    --------
    A river rises at once after rain, and falls slowly.

    >>> import numpy as np, rcc
    >>> rain = np.random.default_rng(0).exponential(size=1000)
    >>> river = np.convolve(rain, 0.8 ** np.arange(30), "valid")
    >>> rcc.arrow_of_time(river).verdict
    'forward'
    """
    from rcc.data.series import Series
    from rcc.inference import arrow as arrows

    (arrow,) = arrows.judge(_resolve(model, "arrow"), [Series.of(series)], threshold)
    if arrow.verdict == "invalid":
        raise InputError(arrow.reason)
    return arrow


def drift(
    traffic: Any,
    *,
    model: ModelSource = None,
    reference: Any = None,
    last: int = 1000,
    alpha: float = 0.01,
) -> "Drift":
    """Test whether the pairs that a model is asked about are like those it was trained on.

    Parameters
    ----------
    traffic : str or Path or Corpus or sequence of pairs
        A capture folder, another collection's path, or the pairs themselves, each two arrays of
        shape (rows,). It needs 20 distinct pairs. The labels of a capture or a `Corpus` are
        scored too.
    model : Learner or str or Path, optional
        By default it is the one that gave a capture's last answer, or else the bundled one.
    reference : str or Path or Corpus or sequence of pairs, optional
        What to compare with, in place of the model's training corpus.
    last : int, default=1000
        The number of newest pairs that are compared, at most 5,000.
    alpha : float, default=0.01
        The share of false alarms that you accept.

    Returns
    -------
    Drift
        Whether the traffic has drifted, and what has changed.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> walks = np.random.default_rng(0).normal(size=(40, 2, 300)).cumsum(axis=2)
    >>> rcc.drift(walks).drifted
    True
    """
    from rcc.ops.drift import measure_drift, model_that_answered, read_asked

    pairs, labelled, answered_by = read_asked(traffic, last)
    known = None if reference is None else read_asked(reference).pairs
    learner = _resolve(model or model_that_answered(answered_by), "pairs")
    return measure_drift(learner, pairs, labelled, known, last, alpha)


@contextmanager
def _answering(
    frame: Any, categorical: Sequence[str], na: Sequence[str | float]
) -> Iterator[tuple[Table, list[Diagnostic]]]:
    """Open a table, and at the end warn once of each diagnostic that was added to the list."""
    said = list(frame.diagnostics) if isinstance(frame, Table) else []
    diagnostics: list[Diagnostic] = []
    with collected():
        table = as_table(frame, categorical, na)
        yield table, diagnostics
    announce((one for one in diagnostics if one not in said), table.source, stacklevel=5)


def _resolve(model: ModelSource, task: str) -> Any:
    if model is None:
        return bundled(catalog.task_entry(task).bundled)
    if isinstance(model, str | Path):
        return load(model, task=task)
    if not isinstance(model, Model):
        raise InputError(f"Give a model, its folder or its name, not a {type(model).__name__}.")
    return _suited(model, task)


def _suited(model: Model, task: str) -> Model:
    if model.task != task:
        raise InputError(f"The model {model.name} is for the task {model.task}, not {task}.")
    return model
