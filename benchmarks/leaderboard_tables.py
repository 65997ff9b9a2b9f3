"""Turns `rcc-causal leaderboard --json`, on standard input, into the tables of the results page."""

import json
import sys
from typing import Any

from benchmarks.model_card import header, row

_SIMULATED = ("test", "unseen", "SIM", "SIM-G", "AN", "LS", "MN-U")


def percent(figures: dict[str, Any]) -> str:
    low, high = figures["accuracy_interval"]
    return f"{100 * figures['accuracy']:.1f} ({100 * low:.0f}–{100 * high:.0f})"


def main() -> None:
    entries = json.load(sys.stdin)
    simulated = [name for name in _SIMULATED if name in entries[0]["sets"]]
    header("Learner", "ms a pair", *simulated)
    for entry in entries:
        scores = (percent(entry["sets"][name]) for name in simulated)
        row(f"`{entry['learner']}`", f"{entry['milliseconds_a_pair']:.1f}", *scores)
    others = [name for name in entries[0]["sets"] if name not in simulated]
    header("Learner", *others, "chalearn-sup3, bidirectional AUC")
    for entry in entries:
        area = entry["sets"].get("chalearn-sup3", {}).get("bidirectional_auc")
        row(f"`{entry['learner']}`", *(percent(entry["sets"][name]) for name in others), area)


if __name__ == "__main__":
    main()
