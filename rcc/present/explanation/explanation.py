"""Finds the one pair to explain, and gives its explanation in the forms that users take it in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rcc.data.collections.reading import read_pairs
from rcc.data.columns import Column, Kind
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair, Pairs
from rcc.data.sources import Source
from rcc.data.tables.table import Table
from rcc.errors import InputError
from rcc.inference.pairs.columns import Judged, judge_asked
from rcc.inference.pairs.judge import judge
from rcc.inference.pairs.verdict import Verdict
from rcc.models.learner import Learner
from rcc.preparation.prepare import prepare, prepare_pair
from rcc.preparation.question import Question
from rcc.present.explanation.evidence import Evidence
from rcc.present.explanation.panels import answer, panels
from rcc.present.explanation.plots import Bar, Panel, bar_lines, bar_list
from rcc.present.explanation.scales import LINE_HEIGHT, Scale, Scales, lines_in, told_apart
from rcc.support.drawing import save_picture
from rcc.support.files import PICTURES, check_writable, write_text
from rcc.support.page import CHART_WIDTH, Block, Markup, Page, Paragraph, Picture, Section
from rcc.support.text import for_drawing, for_html

# Panels in a row of the picture.
_COLUMNS = 3
_CELL_WIDTH = 4.6  # in inches
_CAUTION = (
    "A verdict is evidence from the shape of the data, not proof. This shows what the model "
    "relied on; what you know about your data counts for more."
)
_STYLE = """
header h2 { margin-top: 1em }
.bars { list-style: none; padding: 0 }
.bars li { display: grid; grid-template-columns: 1fr auto; gap: 2px 1em; align-items: end;
  margin: .55em 0; break-inside: avoid }
.track { grid-column: 1 / -1; background: #edf0f4 }
.track span { display: block; height: 9px }
"""
SUFFIXES = (".html", ".htm", *PICTURES)


def as_page(verdict: Verdict, answer: Panel | None, panels: list[Panel]) -> Page:
    names, (headline, *rest) = _names(verdict), verdict.sentences
    # A claim's meaning follows a colon, and would make the headline twice as long.
    if ending := re.search(r"\(probability [<>]?\d+%\)(: )", headline):
        meaning = headline[ending.end() :]
        headline, rest = f"{headline[: ending.start(1)]}.", [meaning[0].upper() + meaning[1:]]
    basis, *warnings = verdict.footnotes
    lead: list[Block] = [Paragraph(text) for text in rest]
    lead += [Paragraph(text, "warning") for text in warnings]
    if answer:
        lead += [Markup(f"<h2>{for_html(answer.title)}</h2>"), *_blocks(answer, names)]
    return Page(
        f"{verdict.x} and {verdict.y}",
        headline,
        lead,
        [Section(panel.title, _blocks(panel, names)) for panel in panels],
        [Paragraph(f"Based on {basis}."), Paragraph(_CAUTION)],
        names,
        _STYLE,
    )


def as_figure(verdict: Verdict, panels: list[Panel]) -> Figure:
    names = _names(verdict)
    title = for_drawing(verdict.sentence, 105, names)
    notes = "\n".join(for_drawing(note, 165, names) for note in (*verdict.footnotes, _CAUTION))
    texts = [(for_drawing(p.title, 38, names), for_drawing(p.caption, 58, names)) for p in panels]
    needs = [
        max(panel.height, bar_lines(panel.bars, names) * LINE_HEIGHT)
        + LINE_HEIGHT * (1 + sum(map(lines_in, text)))
        for panel, text in zip(panels, texts, strict=True)
    ]
    rows = [max(needs[start : start + _COLUMNS]) for start in range(0, len(needs), _COLUMNS)]
    height = sum(rows) + LINE_HEIGHT * (2 + 1.4 * lines_in(title) + lines_in(notes))
    figure = Figure((_CELL_WIDTH * _COLUMNS, height), dpi=100, layout="constrained")
    figure.suptitle(title, fontweight="bold", size=14)
    figure.supxlabel(notes, size=10)
    cells = figure.subfigures(len(rows), _COLUMNS, False, 0.04, 0.04, height_ratios=rows)
    for panel, (heading, caption), cell in zip(panels, texts, chain(*cells), strict=False):
        cell.suptitle(heading, fontweight="bold")
        cell.supxlabel(caption, size=9, color="0.3")
        if panel.draw:
            panel.draw(cell)
        else:
            bar_list(cell, panel.bars, names)
    return figure


def _names(verdict: Verdict) -> tuple[str, ...]:
    return verdict.x, verdict.y, *verdict.adjusted_for


def _blocks(panel: Panel, names: Sequence[str]) -> list[Block]:
    caption = Paragraph(panel.caption, "note")
    if panel.draw:
        return [Picture(partial(_alone, panel), panel.title), caption]
    return [Markup(f'<ul class="bars">{"".join(_bar(b, names) for b in panel.bars)}</ul>'), caption]


def _bar(bar: Bar, names: Sequence[str]) -> str:
    track = ""
    if bar.share is not None:
        look = f"width:{bar.share:.1%};background:{bar.colour}"
        track = f'<span class="track"><span style="{look}"></span></span>'
    label, figure = for_html(bar.label, names), for_html(bar.figure)
    return f"<li><span>{label}</span> <b>{figure}</b>{track}</li>"


def _alone(panel: Panel) -> Figure:
    figure = Figure((CHART_WIDTH, panel.height), dpi=150, layout="constrained")
    if panel.draw:
        panel.draw(figure)
    return figure


class Explanation:
    """Why a model gave a verdict, from `explain`. A notebook shows it as a page of pictures.

    Attributes
    ----------
    verdict : Verdict
        The answer that is explained, which is the one that `infer` gives.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(0, 4, 500)
    >>> why = rcc.explain(dose, np.sin(dose) + rng.normal(0, 0.2, 500))
    >>> low, high = why.to_dict()["score_interval"]
    >>> 0 < low <= high
    True
    """

    def __init__(self, evidence: Evidence, scales: Scales) -> None:
        self.verdict = evidence.verdict
        self._evidence = evidence
        scales = told_apart(scales)
        self._answer, self._panels = answer(evidence, scales), panels(evidence, scales)

    @property
    def noise_form(self) -> str | None:
        """The likeliest noise form or `other`, for the direction that the score leans to."""
        return self._evidence.noise.likeliest

    def to_html(self) -> str:
        """Return the explanation as one web page."""
        return as_page(self.verdict, self._answer, self._panels).html()

    def save(self, path: str | Path) -> None:
        """Write the explanation as a web page or a picture.

        Parameters
        ----------
        path : str or Path
            A name that ends in .html, .png, .svg or .pdf.
        """
        path = Path(path)
        check_writable(path, SUFFIXES)
        if path.suffix.lower() not in PICTURES:
            write_text(path, self.to_html())
        else:
            shown = [panel for panel in (self._answer, *self._panels) if panel]
            save_picture(lambda: as_figure(self.verdict, shown), path)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict's fields and the numbers behind the pictures, as `--json` does."""
        evidence = self._evidence
        (x_edges, y_edges), effects = evidence.regions.edges, evidence.regions.effects
        return self.verdict.to_dict() | {
            "score_interval": np.quantile(evidence.half_scores, [0.025, 0.975]).tolist(),
            "explained_relation": str(evidence.question.relation),
            "feature_groups": evidence.contributions,
            "regions": [
                {
                    "x": x_edges[i : i + 2].tolist(),
                    "y": y_edges[j : j + 2].tolist(),
                    "log_odds": float(effects[i, j]),
                }
                for i, j in np.argwhere(np.isfinite(effects))
            ],
            "noise_form": self.noise_form,
            "noise_direction": "forward" if evidence.noise.forward else "backward",
            "noise_forms": evidence.noise.probabilities,
            "neighbours_from": evidence.reference.source,
            "neighbours": [
                {
                    "id": neighbour.pair.id,
                    "relation": neighbour.relation,
                    "family": neighbour.family,
                    "mirrored": neighbour.mirrored,
                    "distance": neighbour.distance,
                }
                for neighbour in evidence.neighbours
            ],
            "classic_scores": evidence.classic_scores,
        }

    def __repr__(self) -> str:
        return repr(self.verdict)

    def _repr_html_(self) -> str:
        return as_page(self.verdict, self._answer, self._panels).notebook_html()


def from_collection(
    model: Learner, path: Source, options: ReadOptions, id: str | None, threshold: float | None
) -> tuple[Judged, Scales]:
    pair, context = prepare_pair(_chosen(read_pairs(path, options), id, path))
    x, y = map(Scale, pair.names[:2], pair.kinds)
    return Judged(judge(model, Pairs([pair]), threshold, [context])[0], pair, model), (x, y)


def from_table(
    model: Learner,
    table: Table,
    question: Question,
    threshold: float | None,
    cells: Sequence[Any] = (),
) -> tuple[Judged, Scales]:
    """The only two columns that could be meant need no names. `cells` spell them, if given."""
    if not question.asked:
        if not (names := question.only_pair(table)):
            names = [
                column.name for column in prepare(table, replace(question, columns=None)).variables
            ]
        if len(names) != 2:
            raise InputError(
                f"{table.source}: Choose two columns with --columns A B. "
                f"It has {_some(table.names)}."
            )
        question = replace(question, asked=names)
    prepared = prepare(table, question)
    judged = judge_asked(model, prepared, threshold)
    if not cells or prepared.table.is_counted:
        cells = [prepared.table.texts(column.name) for column in prepared.asked]
    return judged, _scales(judged, list(zip(prepared.asked, cells, strict=True)))


def _scales(judged: Judged, given: list[tuple[Column, Any]]) -> Scales:
    """What is left of a number, with others held fixed, has no spelling in the file."""
    x, y = (
        Scale(column.name, column.kind)
        if judged.verdict.adjusted_for and column.kind == Kind.NUMERIC
        else Scale.of(column, cells)
        for column, cells in given
    )
    return x, y


def _chosen(pairs: Pairs, id: str | None, path: Source) -> Pair:
    found = [pair for pair in pairs if id is None or pair.id == id]
    if len(found) == 1:
        return found[0]
    if id is None:
        raise InputError(f"{path}: Choose one pair with --pair ID. It has {_some(pairs.ids)}.")
    raise InputError(
        f"{path}: {len(found) or 'No'} pairs have the id {id!r}. It has {_some(pairs.ids)}."
    )


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + f" and {len(names) - 12:,} more" * (len(names) > 12)
