"""The one protocol under which every method meets every set."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rcc import catalog
from rcc.data.corpus import Corpus
from rcc.data.options import ReadOptions
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.classifiers.real_blend import RealBlend
from rcc.models.features.examples import embed
from rcc.models.learner import Learner, simulated_half
from rcc.models.overlap import trained_on
from rcc.models.store import bundled
from rcc.simulate.pairs import Mother
from rcc.support.jobs import progress
from rcc.training.benchmark.methods import (
    Answers,
    FunctionMethod,
    Method,
    ModelMethod,
    Runner,
    import_method,
)
from rcc.training.benchmark.result import Benchmark, Entry, check_target, figures, is_folder
from rcc.training.benchmark.sets import ScoreFile, ShownSet, known_sets, open_set
from rcc.training.tasks.pairs.evaluation import held_out_control, held_out_verdicts
from rcc.training.tasks.pairs.real import MOST_SIMULATED

# A method that answers at random passes this check once in 65,536 times.
_MIRRORED_PAIRS = 16
BUNDLED = "bundled"
Contestant = Method | ScoreFile
# One job of a model.
_TIMED_PAIRS = 256
# A sign-flip test on fewer families can never fall below 0.05.
_FEWEST_FAMILIES = 6


def crash_warnings(answers: Answers, shown: ShownSet) -> list[str]:
    if not answers.crashed.any():
        return []
    first = int(answers.crashed.argmax())
    return [
        f"It crashed on {answers.crashed.sum():,} of {len(answers.errors):,} pairs, which count "
        f"half. The first was {shown.corpus.pairs[first].id}: {answers.errors[first]}"
    ]


def mirror_warnings(method: Method, answers: Answers, shown: ShownSet, runner: Runner) -> list[str]:
    answered = np.flatnonzero(~np.isnan(answers.scores))
    if not len(answered):
        return []
    sample = np.random.default_rng(shown.seed).permutation(answered)[:_MIRRORED_PAIRS]
    mirrored = runner.answer(method, shown.corpus.pairs[sample].swapped(), "Mirroring")
    unmirrored = np.sign(mirrored.leans) != -np.sign(answers.scores[sample])
    if not (count := (unmirrored & ~mirrored.crashed).sum()):
        return []
    warning = (
        f"Swapping the columns does not mirror its answer on {count} of {len(sample)} pairs "
        "tried, so its accuracy depends on the seed."
    )
    if (answers.leans >= 0).all() and len(set(answers.leans)) > 2:
        warning += " No score is negative: if they are probabilities, subtract 0.5."
    return [warning]


def warn_if_reversed(results: list[dict[str, Any]]) -> None:
    """Add to one method's results. A method that is clearly right somewhere has the right sign."""
    scored = [result for result in results if result["accuracy"] is not None]
    if any(result["accuracy_interval"][0] > 0.5 for result in scored):
        return
    for result in scored:
        if result["accuracy_interval"][1] < 0.5:
            result["warnings"].append(
                f"Its sign looks reversed: it is right on only {result['accuracy']:.0%}. "
                "A positive score must mean that the first array causes the second."
            )


def learned_every_fold(model: Learner, shown: ShownSet) -> bool:
    if not shown.labels or not isinstance(model.classifier_, RealBlend):
        return False
    learned = np.isin(shown.corpus.groups, model.classifier_.families_)
    return set(shown.folds[learned]) == set(shown.folds)


def recipe_answers(model: Learner, shown: ShownSet) -> Answers:
    simulated = embed(model.featurizer_, Mother().sample(MOST_SIMULATED, split="validation"))
    verdicts = held_out_verdicts(model, shown.stored, shown.labels, simulated)
    return _as_shown(np.array([verdict.score for verdict in verdicts], dtype=float), shown)


def control_answers(shown: ShownSet) -> Answers:
    probabilities = held_out_control(shown.stored, shown.folds)
    return _as_shown(probabilities[:, 0] - probabilities[:, 1], shown)


def _as_shown(scores: np.ndarray, shown: ShownSet) -> Answers:
    return Answers(np.where(shown.turned, -scores, scores), [""] * len(scores), by_folds=True)


def open_methods(methods: Any, load: Callable[[Any], Learner]) -> list[Contestant]:
    return [_open_method(name, source, load) for name, source in _named(methods, "method")]


def open_sets(sets: Any, seed: int, reading: ReadOptions | None = None) -> list[ShownSet]:
    if seed < 0:
        raise InputError(f"The seed is a whole number from 0, not {seed}.")
    named = _named(known_sets() if sets is None else sets, "set")
    return [open_set(name, source, seed, reading) for name, source in named]


def _open_method(name: str, source: Any, load: Callable[[Any], Learner]) -> Contestant:
    if isinstance(source, Learner):
        check_is_fitted(source)
        return ModelMethod(name, source)
    if callable(source):
        return FunctionMethod(name, source)
    text, path = str(source), Path(str(source)).expanduser()
    if text == BUNDLED:
        return ModelMethod(name, load(None))
    if text in catalog.UNTRAINED or text.startswith("models:/") or path.is_dir():
        return ModelMethod(name, load(text))
    if path.is_file() and path.suffix != ".py":
        return ScoreFile(name, path)
    if ":" in text:
        return import_method(name, text)
    raise InputError(
        f"{text} is no method. Give {BUNDLED}, a trained model's folder, module:function, a file "
        f"of scores, or one of {', '.join(catalog.UNTRAINED)}."
    )


def _named(given: Any, kind: str) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        named = [(str(name), source) for name, source in given.items()]
    else:
        alone = isinstance(given, str | Corpus) or not isinstance(given, Iterable)
        named = [_with_name(source, kind) for source in ([given] if alone else given)]
    if not named:
        raise InputError(f"Name at least one {kind}.")
    counts, seen = Counter(name for name, _ in named), Counter[str]()
    for position, (name, source) in enumerate(named):
        if counts[name] > 1:
            seen[name] += 1
            named[position] = (f"{name}#{seen[name]}", source)
    return named


def _with_name(source: Any, kind: str) -> tuple[str, Any]:
    if isinstance(source, str) and "=" in source and not Path(source).exists():
        name, _, rest = source.partition("=")
        return name, rest
    if isinstance(source, str | Path):
        return str(source), source
    return str(getattr(source, "name", None) or getattr(source, "__name__", kind)), source


def run_benchmark(
    methods: list[Contestant], sets: list[ShownSet], out: Path | None, jobs: int | None
) -> Benchmark:
    if jobs is not None and jobs < 1:
        raise InputError(f"The number of jobs is at least 1, not {jobs}.")
    if out is not None:
        check_target(out)
    runner = Runner(out / "progress" if out and is_folder(out) else None, jobs)
    # Files come first, so that a bad one is refused before any long work.
    meetings = sorted(
        ((method, shown) for shown in sets for method in methods),
        key=lambda meeting: not isinstance(meeting[0], ScoreFile),
    )
    entries = {
        (method, shown): _enter(method, shown, runner, len(sets) > 1)
        for method, shown in progress(meetings, "Benchmarking")
    }
    results = []
    for shown in sets:
        first, control = entries[methods[0], shown], _control(shown, runner)
        results += [figures(entries[method, shown], first, control) for method in methods]
        if (count := len(set(shown.families[shown.causal]))) < _FEWEST_FAMILIES:
            remark(
                Code.NOTICE.of(
                    detail=f"{shown.name} has only {count} families: its intervals are too narrow."
                )
            )
    for method in methods:
        if not isinstance(method, ModelMethod):
            warn_if_reversed([r for r in results if r["method"] == method.name])
    for result in results:
        for warning in result["warnings"]:
            remark(
                Code.NOTICE.of(detail=f"{result['method']} on {result['set']}: {warning}"),
                stacklevel=3,
            )
    ordered = [entries[method, shown] for shown in sets for method in methods]
    benchmark = Benchmark(results, ordered, runner.reused)
    if out is not None:
        benchmark.save(out)
    return benchmark


def _enter(method: Contestant, shown: ShownSet, runner: Runner, among_several: bool) -> Entry:
    pairs, unseen = shown.corpus.pairs, np.zeros(len(shown.corpus), bool)
    if isinstance(method, ScoreFile):
        answers, warnings = method.answer(shown, among_several)
        return Entry(method.name, shown, answers, unseen, warnings)
    title = f"{method.name} on {shown.name}"
    if isinstance(method, ModelMethod):
        if learned_every_fold(method.model, shown):
            return _by_folds(method, shown, runner)
        return _model_entry(method.name, method.model, shown, runner.answer(method, pairs, title))
    answers = runner.answer(method, pairs, title)
    warnings = crash_warnings(answers, shown)
    warnings += mirror_warnings(method, answers, shown, runner)
    return Entry(method.name, shown, answers, unseen, warnings)


def _by_folds(method: ModelMethod, shown: ShownSet, runner: Runner) -> Entry:
    pairs = shown.corpus.pairs
    recipe = partial(recipe_answers, method.model, shown)
    answers = runner.once(f"folds of {method.identity}", pairs, recipe)
    # Learning again without each fold is no cost of a pair, so the model itself is timed.
    sample = pairs[:: max(len(pairs) // _TIMED_PAIRS, 1)]
    seconds = (runner.answer(method, sample, "Timing").seconds or 0) * len(pairs) / len(sample)
    kept = simulated_half(method.model)
    return _model_entry(method.name, kept, shown, replace(answers, seconds=seconds))


def _model_entry(name: str, model: Learner, shown: ShownSet, answers: Answers) -> Entry:
    entry = Entry(name, shown, answers, trained_on(model, shown.corpus.pairs))
    if entry.seen.any():
        entry.warnings.append(
            f"It was trained on {entry.seen.sum():,} of these {len(entry.seen):,} pairs. This "
            f"overlap and its families are left out, so {entry.tested.sum():,} pairs test it."
        )
    return entry


def _control(shown: ShownSet, runner: Runner) -> Entry:
    """Return the answers of a model that sees each column alone."""
    if not shown.labels:
        return _enter(ModelMethod("the control", bundled("marginals")), shown, runner, False)
    pairs = shown.corpus.pairs
    answers = runner.once("the control", pairs, partial(control_answers, shown))
    return Entry("the control", shown, answers, np.zeros(len(pairs), bool))
