"""The figures of each method on each set, and the files that `benchmark` writes of them.

Each figure treats a family of pairs as one piece of evidence.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rcc.data.corpus import CAUSAL, family_weights
from rcc.data.writing import as_csv
from rcc.errors import InputError
from rcc.stats.intervals import (
    bootstrap_interval,
    share_interval,
    sign_flip_p_value,
    wilson_interval,
)
from rcc.support.arrays import Flags, Floats
from rcc.support.files import PICTURES, check_writable, write_json, write_text
from rcc.support.text import aligned, plain_text
from rcc.training import evaluation
from rcc.training.benchmark import tables
from rcc.training.benchmark.methods import Answers
from rcc.training.benchmark.sets import ShownSet

if TYPE_CHECKING:
    import pandas as pd

_IN_A_FOLDER = (".md", ".csv", ".tex", ".json", ".png")
_LEGEND = (
    "Accuracy of direction is weighted, with its 95% interval. A tie, an abstention or a crash "
    "counts half. Differences are from the first method, on the pairs that test both."
)


@dataclass(eq=False)
class Entry:
    """A method's answers on a set. `seen` pairs, and their families, are no test of it."""

    method: str
    shown: ShownSet
    answers: Answers
    seen: Flags
    warnings: list[str] = field(default_factory=list)

    @property
    def tested(self) -> Flags:
        return ~np.isin(self.shown.families, self.shown.families[self.seen])

    @property
    def counted(self) -> Flags:
        return self.tested & self.shown.causal

    @property
    def hits(self) -> Floats:
        return evaluation.direction_hits(self.answers.leans, self.shown.signs)


def figures(entry: Entry, first: Entry, control: Entry) -> dict[str, Any]:
    shown, answers, tested = entry.shown, entry.answers, entry.tested
    weights, counted = shown.corpus.weights, entry.counted
    found = {
        "method": entry.method,
        "set": shown.name,
        "pairs": int(tested.sum()),
        "causal_pairs": int(counted.sum()),
        "families": len(set(shown.families[counted])),
        **_estimate("accuracy", entry, counted, weights),
        **_comparison(entry, first),
        **_estimate("marginals_only", control, counted & control.counted, weights),
        "bidirectional_auc": evaluation.bidirectional_auc(
            np.arcsinh(answers.leans[tested]), shown.signs[tested], weights[tested]
        ),
        "ties": int((answers.scores[tested] == 0).sum()),
        "abstentions": int((np.isnan(answers.scores) & ~answers.crashed)[tested].sum()),
        "crashes": int(answers.crashed[tested].sum()),
        "trained_on": int(entry.seen.sum()),
        "held_out_folds": answers.by_folds,
        "milliseconds_a_pair": answers.seconds and 1000 * answers.seconds / len(tested),
        "warnings": entry.warnings,
    }
    if shown.folds is not None:
        found["strata"] = {name: _stratum(entry, control, name) for name in CAUSAL}
    return found


def _estimate(name: str, entry: Entry, kept: Flags, weights: Floats) -> dict[str, Any]:
    if not kept.any():
        return {name: None, f"{name}_interval": None}
    hits, families = entry.hits[kept], entry.shown.families[kept]
    share = float(np.average(hits, weights=weights[kept]))
    interval = share_interval(hits, weights[kept], families)
    # Resampling finds no doubt where all families agree, however few they are.
    if np.isclose(interval[0], interval[1]) and (hits != 0.5).any():
        interval = wilson_interval(share, len(set(families)))
    return {name: share, f"{name}_interval": [min(interval[0], share), max(interval[1], share)]}


def _comparison(entry: Entry, first: Entry) -> dict[str, Any]:
    both = entry.counted & first.counted
    if entry is first or not both.any():
        return dict.fromkeys(["difference", "difference_interval", "p_value"])
    gains = (entry.hits - first.hits)[both]
    weights, families = entry.shown.corpus.weights[both], entry.shown.families[both]
    return {
        "difference": float(np.average(gains, weights=weights)),
        "difference_interval": bootstrap_interval(gains, weights, families),
        "p_value": sign_flip_p_value(gains, weights, families),
    }


def _stratum(entry: Entry, control: Entry, name: str) -> dict[str, Any]:
    corpus = entry.shown.corpus
    kept, weights = entry.counted & (corpus.families == name), np.zeros(len(corpus))
    weights[kept] = family_weights(corpus.groups[kept], corpus.labels[kept])
    found = _estimate("accuracy", entry, kept, weights)
    return found | _estimate("marginals_only", control, kept, weights)


class Benchmark(list[dict[str, Any]]):
    """The result of `rcc.benchmark`: a list with one dictionary for each set and method.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> causes = np.random.default_rng(0).uniform(0, 1, (10, 200))
    >>> cubes = rcc.Corpus.of([(x, x**3 + x.mean() * x) for x in causes], [1] * 10)
    >>> results = rcc.benchmark("igci", {"cubes": cubes})
    >>> results[0]["set"], results[0]["accuracy"]
    ('cubes', 1.0)
    """

    def __init__(
        self, results: Iterable[dict[str, Any]], entries: list[Entry], reused: int
    ) -> None:
        super().__init__(results)
        self._entries = entries
        self.reused = reused

    def to_frame(self) -> "pd.DataFrame":
        """Return the results with a row each; an interval is two columns, `_low` and `_high`."""
        import pandas as pd

        return pd.DataFrame(map(_flat, self))

    def pair_scores(self) -> "pd.DataFrame":
        """Return a row for each method and pair. Labels and scores are of the pair as stored."""
        import pandas as pd

        return pd.DataFrame(self._pair_rows())

    def to_markdown(self) -> str:
        """Return the tables and the warnings as Markdown."""
        parts = [_LEGEND]
        for title, rows in self._tables():
            parts += [f"### {tables.for_markdown(title)}", tables.markdown(rows)]
        warnings = [f"{r['method']} on {r['set']}: {text}" for r in self for text in r["warnings"]]
        if warnings:
            parts += ["### Warnings", "\n".join(f"- {tables.for_markdown(w)}" for w in warnings)]
        return "\n\n".join(parts) + "\n"

    def to_latex(self) -> str:
        """Return the tables as LaTeX that needs no package."""
        return "\n".join(
            f"\\begin{{table}}\n\\centering\n{tables.latex(rows)}\n"
            f"\\caption{{{tables.for_latex(title)}}}\n\\end{{table}}\n"
            for title, rows in self._tables()
        )

    def save(self, path: str | Path) -> None:
        """Write one file, or all of them.

        Parameters
        ----------
        path : str or Path
            A name that ends in .md, .csv, .tex, .json, .png, .svg or .pdf. Any other is a folder,
            which gets `results` in the first five forms and `scores.csv`.
        """
        path = Path(path).expanduser()
        check_target(path)
        form = path.suffix.lower()
        if is_folder(path):
            for suffix in _IN_A_FOLDER:
                self.save(path / f"results{suffix}")
            write_text(path / "scores.csv", as_csv(self._pair_rows()))
        elif form in PICTURES:
            from rcc.support.drawing import save_picture
            from rcc.training.benchmark.picture import draw

            save_picture(lambda: draw(self), path)
        elif form == ".json":
            write_json(path, self)
        elif form == ".csv":
            write_text(path, as_csv(map(_flat, self)))
        else:
            write_text(path, self.to_markdown() if form == ".md" else self.to_latex())

    def __str__(self) -> str:
        parts = [f"{plain_text(title)}\n{aligned(rows)}" for title, rows in self._tables()]
        return "\n\n".join([*parts, _LEGEND.replace("half. ", "half.\n")])

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _tables(self) -> Iterator[tuple[str, tables.Rows]]:
        sets = tables.by_set(self)
        if len(sets) > 1:
            yield "Accuracy on every set, %", tables.overview(self)
        for name, results in sets.items():
            yield name, tables.set_table(results)
            if "strata" in results[0]:
                yield f"{name}, by kind of pair", tables.strata_table(results)

    def _pair_rows(self) -> Iterator[dict[str, Any]]:
        for entry in self._entries:
            shown, stored, answers = entry.shown, entry.shown.stored, entry.answers
            columns = {
                "pair_id": stored.pairs.ids,
                "label": stored.labels.tolist(),
                "weight": stored.weights.tolist(),
                "family": shown.families.tolist(),
                "shown_swapped": shown.turned.tolist(),
                "score": np.where(shown.turned, -answers.scores, answers.scores).tolist(),
                "hit": np.where(entry.counted, entry.hits, np.nan).tolist(),
                "trained_on": entry.seen.tolist(),
                "error": answers.errors,
            }
            for row in zip(*columns.values(), strict=True):
                named = dict(zip(columns, row, strict=True))
                yield {"method": entry.method, "set": shown.name, **named}


def is_folder(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() not in (*_IN_A_FOLDER, *PICTURES)


def check_target(path: Path) -> None:
    if is_folder(path) and path.is_file():
        raise InputError(f"{path} is a file. Name a folder, or a .md, .csv, .tex, .json or .png.")
    check_writable(path / "results.md" if is_folder(path) else path)


def _flat(result: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in result.items():
        if key.endswith("_interval"):
            name = key.removesuffix("interval")
            flat[f"{name}low"], flat[f"{name}high"] = value or (None, None)
        elif key != "strata":
            flat[key] = " ".join(value) if key == "warnings" else value
    return flat
