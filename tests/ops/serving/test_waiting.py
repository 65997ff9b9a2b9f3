"""Every wait has an end."""

import asyncio

import httpx
import pytest

from rcc.ops.serving.http import create_app
from rcc.ops.serving.limits import Limits, RefusalError
from rcc.ops.serving.monitoring import Monitor
from rcc.ops.serving.pool import Pool
from rcc.ops.serving.worker import Worker


async def stalling():
    yield b"{"
    await asyncio.Event().wait()


def statuses(limits, *bodies):
    """Post at once to a server whose workers never come."""
    pool = Pool([], None, limits, None)
    transport = httpx.ASGITransport(create_app(pool, Monitor(), limits, None, None))

    async def post_all():
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
            return await asyncio.gather(*(client.post("/invocations", content=b) for b in bodies))

    found = [response.status_code for response in asyncio.run(post_all())]
    assert pool.waiting == 0
    return found


def test_a_request_that_no_worker_takes_is_shed():
    assert statuses(Limits(wait_seconds=0.01), b"{}") == [503]


def test_a_stalled_body_is_given_up_and_requests_past_the_count_are_shed():
    limits = Limits(stall_seconds=0.2, open_requests=2)
    assert sorted(statuses(limits, stalling(), stalling(), stalling())) == [408, 408, 503]


def test_work_that_overruns_is_killed_whatever_its_estimate(monkeypatch):
    monkeypatch.setattr(Limits, "overrun_seconds", 0)

    async def overrun():
        worker = Worker(Limits(), 0.7, threads=1)
        # It cannot answer before it has imported the library.
        await worker.start()
        with pytest.raises(RefusalError, match="--max-seconds"):
            await worker.call("drop")
        assert not worker.is_alive
        await worker.stop()

    asyncio.run(overrun())
