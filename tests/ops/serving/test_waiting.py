"""Every wait has an end."""

import asyncio
from unittest.mock import Mock

import httpx
import pytest
import uvicorn
from starlette.responses import Response
from uvicorn.server import ServerState

from rcc.ops.serving.connections import AcceptFailures, closing_idle
from rcc.ops.serving.http import Tokens, create_app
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
    transport = httpx.ASGITransport(create_app(pool, Monitor(), limits, Tokens(), None))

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


HEAD = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"


@pytest.mark.parametrize(("sent", "answers"), [(b"", 0), (b"GET /", 0), (HEAD + b"GET /", 1)])
def test_an_idle_connection_is_closed_but_not_while_it_is_being_answered(sent, answers):
    async def slow(scope, receive, send):
        # The loop runs timers in order, so the connection's has run when this one does.
        await asyncio.sleep(0.02)
        assert not transport.close.called
        await Response("answered")(scope, receive, send)

    async def connect():
        closed = asyncio.Event()
        transport.close.side_effect = closed.set
        config = uvicorn.Config(slow, log_config=None, timeout_keep_alive=1000)
        protocol = closing_idle(0.01)(config, ServerState(), {})
        protocol.connection_made(transport)
        if sent:
            protocol.data_received(sent)
        await asyncio.wait_for(closed.wait(), 60)

    transport = Mock(**{"get_extra_info.return_value": None, "is_closing.return_value": False})
    asyncio.run(connect())
    assert str(transport.write.call_args_list).count("answered") == answers


def test_failures_to_accept_are_all_counted_and_said_once(capsys):
    count, loop = Mock(), Mock(**{"time.return_value": 0})
    handle = AcceptFailures(count)
    for _ in range(100):
        handle(loop, {"socket": None, "exception": OSError(24, "Too many open files")})
    handle(loop, {"exception": ValueError()})
    assert (count.call_count, loop.default_exception_handler.call_count) == (100, 1)
    assert capsys.readouterr().err.count("Too many open files") == 1
