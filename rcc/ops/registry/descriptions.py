"""What a version says about itself in the MLflow UI, in Markdown."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rcc import catalog
from rcc.models.base import Model
from rcc.ops.registry.history import current_moves, history
from rcc.ops.registry.versions import Registry
from rcc.ops.tracking.artifacts import split_sizes

_PROMOTION = "**Promotion.** "
# The size of MLflow's column for it.
_LONGEST_DESCRIPTION = 5000
# Escaping can make five characters of one.
_LONGEST_REASON = 300


def describe_model(model: Model) -> str:
    info, recipe = model.info_, catalog.recipe(model.name)
    sizes_key = catalog.task(model.task).manifest_keys[0]
    sizes = info[sizes_key]
    counts = {
        f"simulated {sizes_key}": sizes["train"],
        f"{sizes_key} of your own": sizes.get("own_train"),
        "real pairs": info.get("real_pairs"),
    }
    trained_on = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    held_out = split_sizes(model.task, info)["calibration"]
    fitted = " It is transductive: its simulator was fitted to unlabelled pairs."
    return (
        f"{catalog.task_entry(model.task).description} This is the `{model.name}` learner: "
        f"`{recipe.featurizer}` features with feature seed {info['feature_seed']}, "
        f"and the classifier `{recipe.classifier}`.\n\n"
        f"It was trained on {trained_on}, and calibrated on {held_out:,} other {sizes_key} "
        f"(corpus {info['corpus_hash'][:8]}).{fitted * info['transductive']}"
    )


def describe_use(name: str, number: str) -> str:
    uri = f"models:/{name}/{number}"
    return (
        f'Call it with `rcc.load("{uri}")`, or run `rcc-causal serve --model {uri}` and post '
        "its `serving_input_example.json` to `/invocations`."
    )


def promotion_sentence(move: Mapping[str, Any]) -> str:
    """Say who made a version the champion, when and why. `move` is a record of the history."""
    if move["action"] in ("manual", "lost"):
        return _unrecorded_sentence(move)
    when = _moment(move)
    gates = move.get("gates", [])
    if move["action"] == "rollback":
        did, grounds = "rolled back to", ""
    elif failed := [gate["name"] for gate in gates if not gate["passed"]]:
        did, grounds = "promoted", f", overruling the gates that it failed ({'; '.join(failed)})"
    else:
        did, grounds = "promoted", f", as it passed all {len(gates)} gates"
    replaced = f" in place of version {move['previous']}" if move["previous"] else ""
    # PostgreSQL stores no null character, and no store a byte that is not text.
    reason = " ".join(re.sub(r"[\0\ud800-\udfff]", " ", move.get("reason") or "").split())
    if len(reason) > _LONGEST_REASON:
        reason = reason[:_LONGEST_REASON] + "…"
    stated = f" The reason given was “{reason}”." if reason else ""
    return f"{move['who']} {did} version {move['version']}{replaced} on {when}{grounds}.{stated}"


def _unrecorded_sentence(move: Mapping[str, Any]) -> str:
    old, new = (
        f"version {move[side]}" if move[side] else "none" for side in ("previous", "version")
    )
    if move["action"] == "lost":
        return f"The champion changed from {old} to {new}, and the record of that is lost."
    noticed = f" This was noticed on {_moment(move)}." if move["when"] else ""
    return f"The champion was changed by hand from {old} to {new}, with no gates.{noticed}"


def _moment(move: Mapping[str, Any]) -> str:
    return f"{datetime.fromisoformat(move['when']):%Y-%m-%d at %H:%M} UTC"


def describe_promotions(registry: Registry, name: str, *numbers: int | None) -> None:
    """Give each version its last move in and its last move out. The rest of its text stays."""
    moves = current_moves(history(registry, name))
    for number in numbers:
        if number is None or (version := registry.version(name, number)) is None:
            continue
        own = [move for move in moves if number in (move["version"], move["previous"])]
        story = " ".join(_as_text(promotion_sentence(move)) for move in own[-2:])
        lines = (version.description or "").splitlines()
        kept = "\n".join(line for line in lines if not line.startswith(_PROMOTION)).strip()
        text = f"{_PROMOTION}{story}\n\n{kept}"
        # The history has the story too, while a user's own long text is only here.
        fitting = text if len(text) <= _LONGEST_DESCRIPTION else kept
        registry.client.update_model_version(name, str(number), fitting)


def _as_text(text: str) -> str:
    """A name or a reason must not become a link, a picture or markup."""
    return re.sub(r"[&<>\\`*_\[\]~$]", lambda mark: f"&#{ord(mark[0])};", text)
