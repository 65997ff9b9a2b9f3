"""Results as tables of text, in which names stay text."""

import re
from typing import Any

from rcc.support.text import plain_text

Results = list[dict[str, Any]]
Rows = list[list[str]]
CONTROL = "marginals only"
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "–": "--",
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
}


def by_set(results: Results) -> dict[str, Results]:
    found: dict[str, Results] = {}
    for result in results:
        found.setdefault(result["set"], []).append(result)
    return found


def widest(results: Results) -> dict[str, Any]:
    """Return the result on the most pairs, whose control speaks for the whole set."""
    return max(results, key=lambda result: result["pairs"])


def set_table(results: Results) -> Rows:
    """Return one set's header and rows. The control closes it."""
    header = ["Method", "Pairs", "Accuracy, %", "Difference", "p", "ms a pair", "Notes"]
    rows = [
        [
            result["method"],
            f"{result['causal_pairs']:,}",
            _percent(result, "accuracy"),
            _difference(result),
            _p_value(result["p_value"]),
            "" if result["milliseconds_a_pair"] is None else f"{result['milliseconds_a_pair']:.2f}",
            _notes(result),
        ]
        for result in results
    ]
    whole = widest(results)
    control = [CONTROL, f"{whole['causal_pairs']:,}", _percent(whole, "marginals_only")]
    return [header, *rows, [*control, "", "", "", "the control"]]


def overview(results: Results) -> Rows:
    """Return a row for each method and a column for each set."""
    sets = by_set(results)
    rows = [
        [same[0]["method"], *(_marked(result) for result in same)]
        for same in zip(*sets.values(), strict=True)
    ]
    controls = [_percent(widest(found), "marginals_only") for found in sets.values()]
    return [["Method", *sets], *rows, [CONTROL, *controls]]


def strata_table(results: Results) -> Rows:
    rows = [
        [result["method"], *(_percent(found, "accuracy") for found in result["strata"].values())]
        for result in results
    ]
    strata = widest(results)["strata"]
    control = [_percent(found, "marginals_only") for found in strata.values()]
    return [["Method", *strata], *rows, [CONTROL, *control]]


def markdown(rows: Rows) -> str:
    lines = ["| " + " | ".join(map(for_markdown, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def for_markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$#]|\b_|_\b", r"\\\g<0>", plain_text(text))


def latex(rows: Rows) -> str:
    lines = [" & ".join(map(for_latex, row)) + r" \\" for row in rows]
    start = r"\begin{tabular}{l" + "r" * (len(rows[0]) - 1) + "}"
    return "\n".join(
        [start, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}"]
    )


def for_latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in plain_text(text))


def _percent(figures: dict[str, Any], name: str) -> str:
    if figures[name] is None:
        return "no test"
    low, high = figures[f"{name}_interval"]
    return f"{100 * figures[name]:.1f} ({100 * low:.0f}–{100 * high:.0f})"


def _marked(result: dict[str, Any]) -> str:
    return _percent(result, "accuracy") + (", in part" if result["trained_on"] else "")


def _difference(result: dict[str, Any]) -> str:
    if result["difference"] is None:
        return ""
    low, high = result["difference_interval"]
    return f"{100 * result['difference']:+.1f} ({100 * low:+.0f} to {100 * high:+.0f})"


def _p_value(value: float | None) -> str:
    if value is None:
        return ""
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _notes(result: dict[str, Any]) -> str:
    names = ("ties", "abstentions", "crashes", "trained_on")
    notes = [f"{name.replace('_', ' ')}: {result[name]:,}" for name in names if result[name]]
    if result["held_out_folds"]:
        notes.append("held-out folds")
    return "; ".join(notes)
