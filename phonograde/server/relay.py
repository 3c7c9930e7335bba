"""The gRPC handlers: they admit a call, pass it to a worker, and guard against its client."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from phonograde.server import metrics, wire
from phonograde.server.beat import Beat
from phonograde.server.pool import Line, Pool, Worker
from phonograde.server.slots import Slots
from phonograde.server.watchdog import watched
from phonograde_common.errors import BusyError, InputError, PhonogradeError
from phonograde_common.logs import request_id, usable_id
from phonograde_common.rpc import CODES, REQUEST_ID
from phonograde_common.security import check_key
from phonograde_protos.v1.recognizer_pb2 import AssessRequest, AssessResponse

MAX_UNARY_CALLS = 128
SLOWEST_BYTES_PER_SECOND = 4000  # a quarter of real time, for the leanest audio that is accepted
AUDIO_TAG = AssessRequest(audio=b"").SerializeToString()[:1]  # any other message is never held
COUNTED_CODES = (grpc.StatusCode.OK, grpc.StatusCode.CANCELLED, grpc.StatusCode.INTERNAL)

type Context = grpc.aio.ServicerContext[bytes, bytes]
log = logging.getLogger(__name__)


@dataclass
class Relay:
    pool: Pool
    keys: Sequence[str]
    slots: Slots
    idle_seconds: float
    unary_calls: int = 0

    def __post_init__(self) -> None:
        self.beat = Beat(self.pool)

    def handler(self, service: ServiceDescriptor) -> grpc.GenericRpcHandler:
        handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}
        for method in service.methods:
            for code in (*COUNTED_CODES, *CODES.values()):
                metrics.CALLS.labels(method.name, code.name)  # or a rate would miss the first one
            handler: grpc.RpcMethodHandler[Any, Any]
            if method.client_streaming:
                metrics.CAPACITY.set_function(lambda: self.slots.capacity)
                metrics.ACTIVE.set_function(lambda: self.slots.taken)
                for cause in ("sending", "reading"):
                    metrics.STALLED.labels(cause)
                stream = partial(self._stream, method.name, metrics.Outcomes())
                handler = grpc.stream_stream_rpc_method_handler(stream)
            else:
                handler = grpc.unary_unary_rpc_method_handler(partial(self._unary, method.name))
            handlers[method.name] = handler
        return grpc.method_handlers_generic_handler(service.full_name, handlers)

    async def _unary(self, method: str, request: bytes, context: Context) -> bytes:
        with _reported(method, context) as authorization:
            check_key(self.keys, authorization)
            if self.unary_calls >= MAX_UNARY_CALLS:
                raise BusyError("the service is at capacity: try again shortly")
            self.unary_calls += 1
            try:
                with metrics.CALL_SECONDS.labels(method).time():
                    return await self.pool.least_busy().ask(method, request)
            finally:
                self.unary_calls -= 1
        return b""

    async def _stream(
        self, method: str, outcomes: metrics.Outcomes, _: object, context: Context
    ) -> None:
        with _reported(method, context) as authorization:
            check_key(self.keys, authorization)
            with self.slots.one():
                await context.send_initial_metadata(((REQUEST_ID, request_id.get()),))  # admitted
                worker = self.pool.least_busy()
                async with worker.call(method) as line:
                    upload = asyncio.create_task(self._upload(context, worker, line))
                    try:
                        result = (await self._download(line, context)).result
                    finally:
                        upload.cancel()
                outcomes.count(result)
                ended = upload.result()  # a result follows the end of the audio
                self.slots.answered(line.was_live, ended, time.monotonic())

    async def _upload(self, context: Context, worker: Worker, line: Line) -> float:
        """Returns when it ended. Waiting uses up a client's patience, and sending earns it back."""
        patience = self.idle_seconds
        try:
            async with watched() as watchdog:
                while True:
                    asked = time.monotonic()
                    message = await watchdog.within(patience, context.read())
                    if not isinstance(message, bytes):
                        break
                    patience += len(message) / SLOWEST_BYTES_PER_SECOND - (time.monotonic() - asked)
                    patience = min(patience, self.idle_seconds)
                    line.hold(message)
                    if not message.startswith(AUDIO_TAG):
                        line.flush()
                    elif line.awaited:
                        self.beat.send(worker, line)
                    await line.writer.drain()
            line.flush(wire.frame(wire.END))
        except TimeoutError:
            metrics.STALLED.labels("sending").inc()
            problem = InputError("the audio stopped, or came far slower than real time")
            line.reader.set_exception(problem)
        except ConnectionError:
            pass  # `_download` reports the worker's end
        return time.monotonic()

    async def _download(self, line: Line, context: Context) -> AssessResponse:
        """Returns the last response, once it is sent.

        To grpc.aio, a client that has gone looks like the end of the audio, so its take may be
        finished. Only the write tells them apart.
        """
        last = b""
        try:
            async with watched() as watchdog:
                while (message := await line.receive()) is not None:
                    last = message
                    await watchdog.within(self.idle_seconds, context.write(message))
        except TimeoutError:
            metrics.STALLED.labels("reading").inc()
            raise InputError("the client stopped reading the responses") from None
        return AssessResponse.FromString(last)


@contextmanager
def _reported(method: str, context: Context) -> Iterator[str]:
    """Gives a call its id, its status, its count and its log line. Yields its authorization."""
    metadata = {key: str(value) for key, value in context.invocation_metadata() or ()}
    request_id.set(usable_id(metadata.get(REQUEST_ID, "")))
    context.set_trailing_metadata(((REQUEST_ID, request_id.get()),))
    started, code = time.monotonic(), grpc.StatusCode.CANCELLED
    try:
        yield metadata.get("authorization", "")
        code = grpc.StatusCode.OK
    except PhonogradeError as error:
        code = CODES.get(type(error), grpc.StatusCode.INTERNAL)
        context.set_code(code)
        context.set_details(str(error))
    except grpc.aio.InternalError:
        pass  # a write to a client that has gone
    finally:
        metrics.CALLS.labels(method, code.name).inc()
        routine = method.startswith("Grade") and code == grpc.StatusCode.OK  # many for a take
        seconds = round(time.monotonic() - started, 4)
        fields = {"method": method, "code": code.name, "seconds": seconds}
        log.log(logging.DEBUG if routine else logging.INFO, "call", extra={"fields": fields})
