"""Writes a version's status, its last moves and how to call it into its page in the MLflow UI."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from mlflow.entities.model_registry import ModelVersion

from rcc.ops.registry.history import Move, current_moves, history, withdrawal
from rcc.ops.registry.versions import CHALLENGER, CHAMPION, Registry, uri_of

# Text is told from a user's by its exact words, so a wording that changes must stay recognised.
_STATUS = {
    CHAMPION: "**This is the champion.**",
    "forced": "**This is the champion, by a forced promotion.**",
    "withdrawn": "**This version was rolled back.**",
    CHALLENGER: "**This is the challenger.**",
    "former": "**This is a former champion.**",
    "other": "**This is neither the champion nor the challenger.**",
}
_PROMOTION = "**Promotion.**"
_USE = """\
Call it with Python, in the workspace's folder or with `MLFLOW_TRACKING_URI` set:

```python
import mlflow
model = mlflow.pyfunc.load_model("{uri}")
print(model.predict(model.input_example))
```

Or serve it from there, and post the same example:

```sh
mlflow artifacts download -u {uri}/serving_input_example.json -d .
rcc-causal serve --model {uri} &
curl --retry 9 --retry-all-errors -fsS http://127.0.0.1:5001/invocations \\
  -H 'Content-Type: application/json' -d @serving_input_example.json
```"""
_RELEASED_USE = (
    'Call it with `rcc.load("{uri}")`, or run `rcc-causal serve --model {uri}` and post '
    "its `serving_input_example.json` to `/invocations`."
)
# The size of MLflow's column for it.
_LONGEST_DESCRIPTION = 5000
# Escaping can make five characters of one.
_SHOWN_REASON = 300


def describe_use(uri: str) -> str:
    return _USE.format(uri=uri)


def describe_versions(registry: Registry, name: str, *numbers: int | None) -> None:
    """Bring the generated parts of these versions' descriptions up to date. The rest stays."""
    moves, alias = history(registry, name), f"models:/{name}@{CHAMPION}"
    for number in numbers:
        if number is None or (version := registry.version(name, number)) is None:
            continue
        own = [m for m in current_moves(moves) if number in (m["version"], m["previous"])]
        told = [_as_text(promotion_sentence(move)) for move in own]
        status = _STATUS[_status(registry, version, moves, own)]
        story = " ".join([_PROMOTION, *told[-2:]]) if told else ""
        kept = _not_generated(version.description or "", told, [alias, uri_of(version)])
        use = describe_use(alias if CHAMPION in version.aliases else uri_of(version))
        # A user's own long text is only here, so what is generated gives way to it.
        choices = ([status, story, kept, use], [status, story, kept], [status, kept])
        texts = ("\n\n".join(filter(None, parts)) for parts in choices)
        text = next((text for text in texts if len(text) <= _LONGEST_DESCRIPTION), kept)
        if text != version.description:
            registry.client.update_model_version(name, str(number), text)


def _status(registry: Registry, version: ModelVersion, moves: list[Move], own: list[Move]) -> str:
    if CHAMPION in version.aliases:
        return "forced" if own and own[-1].get("forced") else CHAMPION
    if withdrawal(registry, moves, version):
        return "withdrawn"
    if CHALLENGER in version.aliases:
        return CHALLENGER
    return "former" if own else "other"


def _not_generated(description: str, told: list[str], uris: list[str]) -> str:
    """Take out only the exact words that were generated, since a note may stand among them."""
    lines = description.splitlines()
    for index, line in enumerate(lines):
        if _PROMOTION in line:
            for words in (_PROMOTION, *told):
                line = line.replace(words, "", 1)
            lines[index] = line.strip()
            break
    text = "\n".join(lines)
    uses = (form.format(uri=uri) for form in (_USE, _RELEASED_USE) for uri in uris)
    for words in (*_STATUS.values(), *uses):
        text = text.replace(words, "", 1)
    return text.strip()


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
    if len(reason) > _SHOWN_REASON:
        reason = reason[:_SHOWN_REASON] + "…"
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


def _as_text(text: str) -> str:
    """A name or a reason must not become a link, a picture or markup."""
    return re.sub(r"[&<>\\`*_\[\]~$]", lambda mark: f"&#{ord(mark[0])};", text)
