"""Lays a report out as one page. Its first screen holds the answer, and the rest lies below."""

from collections.abc import Mapping, Sequence

from rcc.diagnostics import Diagnostic
from rcc.inference.effects.wording import listed
from rcc.inference.roles import Finding
from rcc.present import charts
from rcc.present.effect.text import notes
from rcc.present.origin import warnings_section
from rcc.present.report import text
from rcc.support.page import Block, Bullets, Fold, Grid, Page, Paragraph, Section

_MOST_CARDS = 8
_ROLE_NAMES = {
    "cause": "Probably a cause",
    "unknown": "Only an association",
    "inconclusive": "Inconclusive",
    "confounded": "Linked through others",
    "effect": "Probably an effect",
    "unrelated": "Too small to matter",
}
_HOW_TO_READ = (
    "Each figure is the change to expect from one step of a column, with the columns that come "
    "before it held fixed. To hold a column fixed is to compare only rows that are alike in it.",
    "A 95% interval holds the values that fit the data. Where it is not settled which columns come "
    "first, it covers each possibility, and the figure is usually the most cautious one.",
    "Among many columns, some look linked by chance. The test allows for that, so that at most "
    "about one in twenty of the drivers named should be a fluke.",
)


def report_page(
    target: str,
    rows: int,
    findings: Sequence[Finding],
    randomised: Sequence[str],
    left_out: Mapping[str, str],
    diagnostics: Sequence[Diagnostic],
    advice: Sequence[str],
    footer: Sequence[Block],
) -> Page:
    names = [target, *(one.column for one in findings), *left_out]
    names += [s for one in findings for s in one.readings.wording.cause.spellings.values()]
    main = text.leading(findings)[:_MOST_CARDS]
    rest = [one for one in findings if not any(one is shown for shown in main)]
    unused = [f"{name}: {why.rstrip('.')}." for name, why in left_out.items()]
    return Page(
        f"What drives {target}?",
        text.headline(target, findings),
        [*_lead(main, rows, randomised, names), *_also(findings, main)],
        [
            *(_card(one, names) for one in main),
            Section("For the analyst: what to do next", [Bullets(advice)], wide=True, folded=True),
            _others(rest, is_folded=bool(main)),
            warnings_section(one for one in diagnostics if not one.leaves_out),
            Section(f"Left out ({len(unused)})", [Bullets(unused)], wide=True, folded=True),
            Section("How to read this", [Bullets(_HOW_TO_READ)], wide=True, folded=True),
        ],
        footer,
        names,
    )


def _lead(
    main: Sequence[Finding], rows: int, randomised: Sequence[str], names: Sequence[str]
) -> list[Block]:
    caveat = "Something that was not measured could lie behind any link."
    if not main:
        return [Paragraph(f"The table has {rows:,} rows.", "note")]
    # The plot shows what the headline speaks of.
    main = ([one for one in main if one.is_asked] or main)[: text.MOST_LEADING]
    if all(one.column in randomised for one in main):
        caveat = "Random assignment rules out hidden causes."
    counts = sorted({one.readings.each[0].rows for one in main})
    used = " to ".join(dict.fromkeys(f"{count:,}" for count in (counts[0], counts[-1])))
    note = f"{main[0].readings.wording.overall} These figures rest on {used} rows. {caveat}"
    lines, has_cause = [], any(one.role == "cause" for one in main)
    for one in main:
        shown = text.figure_of(one)
        assert shown is not None
        is_apart = one.role != "cause" and (has_cause or one.role != "unknown")
        line = shown.step + f" ({_role_name(one).lower()})" * is_apart
        lines.append(charts.Row(one.column, line, shown.text, shown.change, one.role == "cause"))
    say = main[0].readings.wording
    kind = "Change" if has_cause else "Difference"
    caption = f"{kind} in {say.subject}{f', in{say.unit}' * bool(say.unit)}, with 95% intervals"
    return [charts.interval_plot(lines, caption, names), Paragraph(note, "note")]


def _also(findings: Sequence[Finding], main: Sequence[Finding]) -> list[Block]:
    """A close link must not vanish from the first screen because its effect is unsettled."""
    others = listed(text.unsettled(findings), most=3)
    if not others or not main or main[0].is_asked:
        return []
    return [Paragraph(f"Also linked, but with no settled effect: {others}.", "note")]


def _role_name(finding: Finding) -> str:
    if finding.role == "inconclusive" and finding.is_linked and not finding.is_asked:
        return "Linked, perhaps through others"
    if finding.role == "confounded" and finding.basis == "data" and not finding.is_estimate:
        return "Probably shares a cause"
    return _ROLE_NAMES[finding.role]


def _card(finding: Finding, names: Sequence[str]) -> Section:
    found, say = finding.readings, finding.readings.wording
    assert found.sure is not None
    blocks: list[Block] = [Paragraph(text.sentence(finding))]
    if events := found.sure.details.get("event_study"):
        blocks.append(charts.event_chart(events, finding.column, say.subject, names))
    elif (curve := found.sure.curve) is not None and curve.shape != "straight":
        kinds = not say.outcome.is_amount, say.cause.is_date
        blocks.append(charts.curve_chart(curve, finding.column, say.subject, names, *kinds))
    elif len(found.changes) > 1:
        changes = [(say.step(j), say.spoken(change)) for j, change in enumerate(found.changes)]
        rows = [charts.Row("", step, say.written(one)[0], one) for step, one in changes]
        blocks.append(charts.interval_plot(rows, "Each level", names))
    method = f"Method: {found.sure.method}."
    blocks.append(Fold("How this was measured", [Bullets([*notes(found, levels=False), method])]))
    return Section(f"{finding.column}: {_role_name(finding).lower()}", blocks)


def _others(findings: Sequence[Finding], is_folded: bool) -> Section:
    rows = [[one.column, _role_name(one), text.sentence(one)] for one in findings]
    title = f"The other columns ({len(rows)})" if is_folded else "Each column"
    return Section(title, [Grid(["Column", "Role", "Why"], rows)], wide=True, folded=is_folded)
