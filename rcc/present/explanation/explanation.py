"""Finds the one pair to explain, and gives its explanation in the forms that users take it in."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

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
from rcc.present.explanation.next_step import NextStep, next_step
from rcc.present.explanation.panels import fragility, panels
from rcc.present.explanation.plots import Bar, Panel, bar_lines, bar_list
from rcc.present.explanation.scales import LINE_HEIGHT, Scale, Scales, lines_in, told_apart
from rcc.support.drawing import save_picture
from rcc.support.files import PICTURES, check_writable, write_text
from rcc.support.page import Block, Code, Markup, Page, Paragraph, Picture, Section
from rcc.support.text import for_drawing, for_html

_GUTTER = 0.7  # in inches
_CAUTION = (
    "A verdict is evidence from the shape of the data, not proof. "
    "What you know about your data counts for more."
)
_STYLE = """
.bars { list-style: none; padding: 0 }
.bars li { display: grid; grid-template-columns: 1fr auto; gap: 2px 1em; align-items: end;
  margin: .55em 0; break-inside: avoid }
.option { white-space: nowrap }
.track { grid-column: 1 / -1; background: var(--well) }
.track span { display: block; height: 9px }
"""
SUFFIXES = (".html", ".htm", *PICTURES)


class Account(NamedTuple):
    """All that is said of a verdict, whether as text, a page or a picture."""

    verdict: Verdict
    cautions: list[str]
    panels: list[Panel]
    step: NextStep

    @property
    def finding(self) -> list[str]:
        """The verdict's sentences, without the short advice that `step` replaces."""
        return self.verdict.sentences[:2]

    @property
    def names(self) -> tuple[str, ...]:
        return self.verdict.x, self.verdict.y, *self.verdict.adjusted_for


def as_text(account: Account) -> str:
    verdict = account.verdict
    lines = [" ".join(account.finding) + repr(verdict).removeprefix(verdict.sentence)]
    return "\n".join([*lines, *(f"  {text}" for text in account.cautions), str(account.step)])


def as_page(account: Account) -> Page:
    verdict, cautions, shown, step = account
    names, (headline, *rest) = account.names, account.finding
    # A claim's meaning follows a colon, and would make the headline twice as long.
    if ending := re.search(r"\(probability [<>]?\d+%\)(: )", headline):
        meaning = headline[ending.end() :]
        headline, rest = f"{headline[: ending.start(1)]}.", [meaning[0].upper() + meaning[1:]]
    basis, *warnings = verdict.footnotes
    lead: list[Block] = [Paragraph(text) for text in rest]
    lead += [Paragraph(text, "warning") for text in (*warnings, *cautions)]
    sections = [Section(panel.title, _blocks(panel, names)) for panel in shown]
    # A browser would break an option after its dashes.
    text = re.sub(
        r"(?<= )--[a-z]+", r'<span class="option">\g<0></span>', for_html(step.text, names)
    )
    advice: list[Block] = [
        Markup(f"<p>{text}</p>"),
        *([Code(step.command)] if step.command else []),
    ]
    return Page(
        f"{verdict.x} and {verdict.y}",
        headline,
        lead,
        [*sections, Section("What to do next", advice, wide=True)],
        [Paragraph(f"Based on {basis}."), Paragraph(_CAUTION)],
        names,
        _STYLE,
    )


def as_figure(account: Account) -> Figure:
    (verdict, cautions, shown, step), names = account, account.names
    columns = 2 if len(shown) > 3 else len(shown)
    width = columns * (max(panel.size[0] for panel in shown) + _GUTTER)
    title = for_drawing(" ".join(account.finding), 33 * columns, names)
    ending = *verdict.footnotes, *cautions, _CAUTION, "", *str(step).split("\n")
    notes = "\n".join(for_drawing(note, 55 * columns, names) for note in ending)
    texts = [(for_drawing(p.title, 38, names), for_drawing(p.caption, 58, names)) for p in shown]
    needs = [
        max(panel.size[1], bar_lines(panel.bars, names) * LINE_HEIGHT)
        + LINE_HEIGHT * (1 + sum(map(lines_in, text)))
        for panel, text in zip(shown, texts, strict=True)
    ]
    rows = [max(needs[start : start + columns]) for start in range(0, len(needs), columns)]
    height = sum(rows) + LINE_HEIGHT * (4 + 1.4 * lines_in(title) + lines_in(notes))
    figure = Figure((width, height), dpi=100, layout="constrained")
    figure.suptitle(f"{title}\n", fontweight="bold", size=14)
    figure.supxlabel(f"\n{notes}", size=10)
    cells = figure.subfigures(len(rows), columns, False, 0.04, 0.04, height_ratios=rows)
    for panel, (heading, caption), cell in zip(shown, texts, chain(*cells), strict=False):
        cell.suptitle(heading, fontweight="bold")
        cell.supxlabel(caption, size=9, color="0.3")
        if panel.draw:
            panel.draw(cell)
        else:
            bar_list(cell, panel.bars, names)
    return figure


def _blocks(panel: Panel, names: Sequence[str]) -> list[Block]:
    caption = Paragraph(panel.caption, "note")
    if panel.draw:
        return [Picture(partial(_alone, panel), panel.title), caption]
    return [Markup(f'<ul class="bars">{"".join(_bar(b, names) for b in panel.bars)}</ul>'), caption]


def _bar(bar: Bar, names: Sequence[str]) -> str:
    look = f"width:{bar.share:.1%};background:{bar.colour}"
    track = f'<span class="track"><span style="{look}"></span></span>'
    label, figure = for_html(bar.label, names), for_html(bar.figure)
    return f"<li><span>{label}</span> <b>{figure}</b>{track}</li>"


def _alone(panel: Panel) -> Figure:
    figure = Figure(panel.size, dpi=150, layout="constrained")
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
        shown = panels(evidence, told_apart(scales))
        self._account = Account(self.verdict, fragility(evidence), shown, next_step(evidence))

    @property
    def noise_form(self) -> str | None:
        """The likeliest noise form or `other`, for the direction that the score leans to."""
        return self._evidence.noise.likeliest

    def to_html(self) -> str:
        """Return the explanation as one web page."""
        return as_page(self._account).html()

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
            save_picture(lambda: as_figure(self._account), path)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict's fields, the model's evidence and the next step, as `--json` does."""
        numbers = deepcopy(self._evidence.numbers)
        return self.verdict.to_dict() | numbers | {"next_step": str(self._account.step)}

    def __repr__(self) -> str:
        return as_text(self._account)

    def _repr_html_(self) -> str:
        return as_page(self._account).notebook_html()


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
