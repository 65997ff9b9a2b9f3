"""Answer POST /invocations over HTTP. Set RCC_SERVE_TOKEN to require a bearer token."""

import argparse
import ipaddress
import os
from pathlib import Path
from typing import Any

from rcc.cli import flags
from rcc.errors import InputError

# The ratio of the default limits, 250 MB to 16 MiB, which a larger --max-bytes keeps.
_MEMORY_A_BODY_BYTE = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, default="the champion")
    flags.add_task(parser)
    flags.add_address(parser, port=5001)
    flags.add_threshold(parser)
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes that answer (default: 1, and mostly a second for short requests)",
    )
    parser.add_argument(
        "--open", action="store_true", help="start without a token, also off loopback"
    )
    parser.add_argument(
        "--log-requests", action="store_true", help="write a line for each to standard error"
    )
    limits = parser.add_argument_group("limits")
    limits.add_argument(
        "--max-bytes", type=int, default=16 * 2**20, metavar="N", help="of a body (default: 16 MiB)"
    )
    limits.add_argument(
        "--max-inputs", type=int, default=1000, metavar="N", help="a request (default: 1000)"
    )
    limits.add_argument(
        "--max-seconds",
        type=float,
        default=60,
        metavar="S",
        help="of estimated work a request (default: 60)",
    )
    limits.add_argument(
        "--max-memory",
        type=float,
        metavar="MB",
        help="of estimated memory an input (default: 250, and more with a larger --max-bytes)",
    )
    capture = parser.add_argument_group("keeping the traffic")
    capture.add_argument(
        "--capture",
        type=Path,
        metavar="DIR",
        help="store the pairs that users send, and accept their labels at POST /feedback",
    )
    capture.add_argument(
        "--capture-rate", type=float, metavar="SHARE", help="of pairs to store (default: 1)"
    )
    capture.add_argument(
        "--capture-max-bytes", type=int, metavar="N", help="of the folder (default: 1 GB)"
    )
    capture.add_argument(
        "--shadow",
        nargs="?",
        const="",
        metavar="MODEL",
        help="also record this model's answers, unseen (default: the challenger)",
    )


def run(options: argparse.Namespace) -> None:
    _check(options)
    _check_tokens(options)
    from rcc.ops.serving.limits import Limits
    from rcc.ops.serving.service import Options, serve

    memory = max(Limits.memory, _MEMORY_A_BODY_BYTE * options.max_bytes // 10**7 * 10**7)
    if options.max_memory:
        memory = options.max_memory * 1e6
    shadow = options.shadow
    chosen = Options(
        _source(options.model, options.task, "champion"),
        options.threshold,
        Limits(options.max_bytes, options.max_inputs, options.max_seconds, memory),
        os.environ.get("RCC_SERVE_TOKEN"),
        options.workers or 1,
        options.capture,
        Options.capture_rate if options.capture_rate is None else options.capture_rate,
        options.capture_max_bytes or Options.capture_bytes,
        None if shadow is None else _source(shadow, options.task, "challenger"),
        short_workers=int(options.workers is None and _has_room_for_another()),
        feedback_token=os.environ.get("RCC_FEEDBACK_TOKEN"),
        log_requests=options.log_requests,
    )
    serve(chosen, options.host, options.port)


def _has_room_for_another() -> bool:
    import joblib

    from rcc.support import prebuilt

    # Without prebuilt kernels each process loads Numba, and a third would pass 1.5 GB.
    return joblib.cpu_count() > 1 and prebuilt.is_supported() and prebuilt.is_current()


def _check(options: argparse.Namespace) -> None:
    given = {f"--{name.replace('_', '-')}": value for name, value in vars(options).items()}
    for flag in ("--workers", "--max-seconds", "--max-memory", "--capture-max-bytes"):
        if given[flag] is not None and not given[flag] > 0:
            raise InputError(f"{flag} must be above 0, not {given[flag]}.")
    if not 0 <= (options.capture_rate or 0) <= 1:
        raise InputError(f"--capture-rate is a share from 0 to 1, not {options.capture_rate}.")
    for flag in ("--capture-rate", "--capture-max-bytes", "--shadow"):
        if given[flag] is not None and options.capture is None:
            raise InputError(f"{flag} needs a folder to write to. Add --capture DIR.")


def _check_tokens(options: argparse.Namespace) -> None:
    if options.open:
        return
    for name in ("RCC_SERVE_TOKEN", "RCC_FEEDBACK_TOKEN"):
        # This is what a missing secret expands to.
        if name in os.environ and not os.environ[name].strip():
            raise InputError(f"{name} is empty. Set a token, or add --open to go without it.")
    if "RCC_SERVE_TOKEN" not in os.environ and not _is_loopback(options.host):
        raise InputError(
            f"Anyone who reaches --host {options.host} could use this server. "
            "Set RCC_SERVE_TOKEN, or add --open."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _source(named: str | None, task: str, alias: str) -> Any:
    """Return a model, or an address to follow."""
    from rcc.api import load

    if named:
        return named if named.startswith("models:/") else load(named)
    from rcc.ops.registry.versions import Registry

    return f"models:/{Registry.open().name_of(task)}@{alias}"
