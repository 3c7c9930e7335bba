"""A two-way grpc.aio call that fails with the server's own status.

grpc.aio makes up an INTERNAL status if a write meets the end of the call (grpc/grpc#36066). Of that
and the server's, it keeps whichever comes second.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import suppress

from grpc.aio import AioRpcError, StreamStreamCall

MADE_UP = "Internal error from Core"
STATUS_SECONDS = 5.0  # the server's status has already reached the machine
POLL_SECONDS = 0.001


async def exchange[Request, Response](
    call: StreamStreamCall[Request, Response], requests: AsyncIterable[Request]
) -> AsyncGenerator[Response]:
    """Sends the requests while it yields the responses. Closing it cancels the call."""
    sending = asyncio.create_task(_send(call, requests))

    def stop_sending(_: object) -> None:
        sending.cancel()  # before a failed write can replace the server's status

    call.add_done_callback(stop_sending)
    try:
        async for response in call:
            yield response
    except AioRpcError:
        with suppress(TimeoutError):
            async with asyncio.timeout(STATUS_SECONDS):
                while await call.details() == MADE_UP:
                    await asyncio.sleep(POLL_SECONDS)
        await call.read()  # raises the status as it now stands
    finally:
        call.cancel()


async def _send[Request, Response](
    call: StreamStreamCall[Request, Response], requests: AsyncIterable[Request]
) -> None:
    with suppress(asyncio.InvalidStateError, AioRpcError):  # the reader reports the call's end
        async for request in requests:
            await call.write(request)
        await call.done_writing()
