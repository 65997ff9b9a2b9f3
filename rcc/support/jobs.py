"""Runs independent jobs, on this machine's cores or a Dask cluster, and shows their progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from rcc.errors import InputError
from rcc.plugins import named_plugins, use_plugins

Item = TypeVar("Item")
Result = TypeVar("Result")
# Starting worker processes costs more than this many jobs gain.
_FEW_JOBS = 8


def progress(items: Iterable[Item], title: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar on standard error, and only in a terminal."""
    from tqdm import tqdm

    bar: Iterable[Item] = tqdm(items, title, total, leave=False, disable=None, delay=1)
    return bar


def run_jobs(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    title: str,
    scheduler: str | None = None,
    workers: int | None = None,
) -> Iterator[Result]:
    """Yield `function(*job)` in order. A job must be safe to run twice, as a lost one is."""
    if scheduler:
        results = _on_cluster(function, jobs, scheduler)
    else:
        from joblib import Parallel, delayed

        workers = workers or (-1 if len(jobs) > _FEW_JOBS else 1)
        parallel = Parallel(workers, return_as="generator")
        results = parallel(delayed(_with_plugins)(named_plugins(), function, job) for job in jobs)
    yield from progress(results, title, len(jobs))


def _on_cluster(
    function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], scheduler: str
) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs the extra `cluster`: pip install ".[cluster]".'
        ) from None
    try:
        client = Client(scheduler, timeout=30, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"The Dask scheduler at {scheduler} cannot be reached: {error}") from None
    with client:
        pending = [
            client.submit(partial(_with_plugins, named_plugins(), function, job), pure=False)
            for job in jobs
        ][::-1]
        while pending:
            yield pending.pop().result()


def _with_plugins(
    plugins: list[str], function: Callable[..., Result], job: tuple[Any, ...]
) -> Result:
    use_plugins(plugins, Path.cwd())
    return function(*job)
