"""Lays a report out as one page, for a reader who is no statistician."""

from collections.abc import Mapping, Sequence
from functools import partial

from rcc.inference.effects.wording import listed
from rcc.inference.roles import Finding
from rcc.present.effect.text import notes, numbers
from rcc.present.graph.graph import Graph
from rcc.present.graph.picture import draw
from rcc.present.report import pictures, text
from rcc.present.report.pictures import draw_curve, neighbourhood
from rcc.support.page import Block, Bullets, Code, Grid, Page, Paragraph, Picture, Section

_MOST_SENTENCES, _MOST_CARDS = 5, 10
_ROLE_NAMES = {
    "cause": "Probably a cause",
    "unknown": "Only an association",
    "confounded": "Linked through something else",
    "effect": "Probably an effect",
    "unrelated": "No link found",
}


def report_page(
    graph: Graph,
    findings: Sequence[Finding],
    left_out: Mapping[str, str],
    warnings: Sequence[str],
    advice: Sequence[str],
    made: Mapping[str, str],
) -> Page:
    target, names = str(graph.target), [*graph.nodes, *left_out]
    names += [s for one in findings for s in one.readings.wording.cause.spellings.values()]
    causes, associations = text.leading(findings)
    main = [*causes, *associations]
    rest = [one for one in findings if not any(one is shown for shown in main[:_MOST_CARDS])]
    return Page(
        f"What drives {target}?",
        text.headline(target, findings),
        _lead(main, graph.rows, len(warnings)),
        [
            _sizes(main, names),
            _grounds(target, findings),
            Section("What would settle the most", [Bullets(advice)]),
            _graph(graph, findings),
            *map(_card, main[:_MOST_CARDS]),
            _others(rest),
            Section(
                "Left out", [Bullets([f"{n}: {why.rstrip('.')}." for n, why in left_out.items()])]
            ),
            Section("Warnings", [Bullets(warnings)]),
        ],
        [
            Paragraph("To make this report again:"),
            Code(made["command"]),
            Paragraph(
                f"The data's SHA-256 hash is {made['sha256']}. "
                f"Made by rcc-causal {made['version']} with the model {made['model']}."
            ),
        ],
        names,
        pictures.STYLE + "td:nth-child(2) { overflow-wrap: normal }",
    )


def _lead(main: Sequence[Finding], rows: int, warnings: int) -> list[Block]:
    items = [f"{_ROLE_NAMES[one.role]}. {numbers(one.readings)}" for one in main[:_MOST_SENTENCES]]
    note = (
        f"This comes from {rows:,} observed rows, not from an experiment, so something unmeasured "
        "could lie behind any link. A 95% interval holds the values that fit the data. To hold a "
        "column fixed is to compare only rows that are alike in it."
    )
    if warnings:
        note += f" See the {'warnings' if warnings > 1 else 'warning'} at the end."
    return [Bullets(items), Paragraph(note, "note")]


def _sizes(main: Sequence[Finding], names: Sequence[str]) -> Section:
    if not main:
        return Section("", [])
    say = main[0].readings.wording
    unit = f", in{say.unit}" if say.unit else ""
    key = "A dot is the estimate, and its line the 95% interval. The upright line is no change."
    if any(one.readings.others for one in main):
        key += (
            " Where it is not settled which columns to hold fixed, a hollow dot gives the answer "
            "with more of them fixed. The truth may lie at either, or between."
        )
    plot = pictures.interval_plot(main, names)
    return Section(f"The change in {say.subject}{unit}", [plot, Paragraph(key, "note")], wide=True)


def _grounds(target: str, findings: Sequence[Finding]) -> Section:
    linked = [one for one in findings if one.role != "unrelated"]
    told, learned, open_ = (
        ", ".join(one.column for one in linked if one.basis == basis)
        for basis in ("knowledge", "data", "association")
    )
    items = []
    if told:
        items.append(f"Your knowledge gave the order, and the data the link and its size: {told}.")
    if learned:
        items.append(
            f"The data alone gave the role, which is sometimes wrong: {learned}. "
            "What you know counts for more."
        )
    if open_:
        items.append(f"Only associations, which may not change {target} at all: {open_}.")
    return Section("What the findings rest on", [Bullets(items)])


def _graph(graph: Graph, findings: Sequence[Finding]) -> Section:
    near = neighbourhood(graph, findings)
    if not near.edges and not near.confounded:
        return Section("", [])
    alt = f"The links between {listed(near.nodes)}"
    picture = Picture(partial(draw, near, 0, plain=True), alt)
    return Section(f"The columns around {graph.target}", [picture], wide=True)


def _card(finding: Finding) -> Section:
    found = finding.readings
    assert found.sure is not None
    blocks: list[Block] = [Paragraph(text.sentence(finding))]
    if found.sure.curve is not None:
        say = found.wording
        key = "The band is the 95% interval."
        if found.others:
            key += " The dashed curve has more columns held fixed."
        alt = f"How {say.subject} changes with {finding.column}"
        blocks += [Picture(partial(draw_curve, finding), alt), Paragraph(key, "note")]
    blocks += [Paragraph(note, "note") for note in notes(found)]
    return Section(f"{finding.column}: {_ROLE_NAMES[finding.role].lower()}", blocks)


def _others(findings: Sequence[Finding]) -> Section:
    def role(one: Finding) -> str:
        is_blank = one.role == "unknown" and one.readings.sure is None
        return "No estimate" if is_blank else _ROLE_NAMES[one.role]

    rows = [[one.column, role(one), text.sentence(one)] for one in findings]
    return Section("The other columns", [Grid(["Column", "Role", "Why"], rows)], wide=True)
