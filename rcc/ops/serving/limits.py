"""What a request may cost, and the refusal of one that costs more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from rcc.training.tasks.base import Cost, Record, key_fault

# It holds a pair of about 400,000 rows, written at full precision.
_DEFAULT_BYTES = 16 * 2**20
_TEXT = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_EXPECTED = 'Send {"inputs": [{...}, ...]}.'


class RefusalError(Exception):
    """An HTTP status, and a message that repeats no value of the body."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


@dataclass(frozen=True)
class Limits:
    """`seconds` bounds the estimated work of a request, and `memory` the bytes of one input's."""

    bytes: int = _DEFAULT_BYTES
    inputs: int = 1000
    seconds: float = 60
    memory: float = 250e6
    # How long a request may wait for a worker, and a body for its next bytes.
    wait_seconds: float = 30
    stall_seconds: float = 20
    # How long a connection may stay open without a whole head of a request.
    idle_seconds: float = 10
    open_requests: int = 1000

    @property
    def held_bytes(self) -> int:
        """The size of all the bodies that are arriving or waiting."""
        return 8 * max(self.bytes, _DEFAULT_BYTES)

    @property
    def containers(self) -> int:
        """The lists and objects in a body. Each takes two bytes to write, and up to 200 to hold."""
        return max(self.bytes, _DEFAULT_BYTES) // 64

    @property
    def worker_growth(self) -> float:
        """The bytes by which a worker may grow: an input's work, beside a parsed body."""
        return self.memory + 13 * max(self.bytes, _DEFAULT_BYTES)

    @property
    def overrun_seconds(self) -> float:
        """The time after which work is stopped, whatever its estimate was."""
        return max(3 * self.seconds, 10)

    def check(self, costs: Sequence[Cost]) -> None:
        if (seconds := sum(cost.seconds for cost in costs)) > self.seconds:
            raise RefusalError(
                413,
                f"The request needs about {seconds:,.3g} s of work, and the limit is "
                f"{self.seconds:g} (--max-seconds). Send fewer or smaller inputs.",
            )
        for number, cost in enumerate(costs, 1):
            if cost.bytes > self.memory:
                raise RefusalError(
                    413,
                    f"Input {number} needs about {cost.bytes / 1e6:,.0f} MB, and the limit is "
                    f"{self.memory / 1e6:,.0f} (--max-memory). Send fewer rows or shorter texts.",
                )


def parse_body(
    body: bytes, keys: Sequence[str], most: int, containers: int, expected: str
) -> Record:
    """The first of `keys` must list objects. NaN and Infinity are read, as Python writes them."""
    key = keys[0]
    if _has_more_containers(body, containers):
        raise RefusalError(413, f"A body may hold {containers:,} lists and objects.")
    try:
        content: Any = from_json(body)
    except ValueError as error:
        raise RefusalError(400, f"body: Invalid JSON: {error}. {expected}") from None
    items = content.get(key) if isinstance(content, dict) else None
    if not isinstance(items, list):
        raise RefusalError(400, f"{key}: There must be such a list. {expected}")
    if fault := key_fault(content, keys):
        raise RefusalError(400, fault)
    for position, item in enumerate(items[: most + 1]):
        if not isinstance(item, dict):
            raise RefusalError(400, f"{key}.{position}: Input should be an object. {expected}")
    if len(items) > most:
        raise RefusalError(413, f"A request may hold {most:,} {key}, not {len(items):,}.")
    return dict(content)


def parse_inputs(body: bytes, limits: Limits) -> list[Record]:
    return list(parse_body(body, ["inputs"], limits.inputs, limits.containers, _EXPECTED)["inputs"])


def _has_more_containers(body: bytes, most: int) -> bool:
    if len(body) <= most or (count := body.count(b"[") + body.count(b"{")) <= most:
        return False
    # Brackets may also stand in texts, such as the category "[0, 10)".
    for text in _TEXT.finditer(body):
        count -= text[0].count(b"[") + text[0].count(b"{")
    return count > most
