"""The WebSocket at `/v1/stream`: the recognizer's stream, with JSON for its messages."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from http import HTTPStatus
from typing import Any, Literal

from fastapi import APIRouter
from google.protobuf.json_format import ParseDict, ParseError
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from phonograde.gateway.guard import credential
from phonograde.gateway.problems import problem
from phonograde.results import as_dict
from phonograde_common.errors import InputError, PhonogradeError
from phonograde_common.logs import request_id
from phonograde_protos.v1.recognizer_pb2 import AssessConfig

STREAM_PATH = "/v1/stream"
OPENING_SECONDS = 10
STALLED_SECONDS = 30  # for a client that stops reading
CLOSE_BASE = 4000  # a failure's close code is this plus its HTTP status
MAX_REASON_BYTES = 123
LARGE_BYTES = 20_000  # writing more as JSON would hold up the other streams

router = APIRouter()


class Opening(BaseModel):
    model_config = ConfigDict(extra="forbid")

    config: dict[str, Any]
    token: str | None = None


class End(BaseModel):
    end: Literal[True]


@router.websocket(STREAM_PATH)
async def stream(socket: WebSocket) -> None:
    # A page learns nothing from a refused handshake, so refusals come as close codes.
    await socket.accept()
    with suppress(WebSocketDisconnect, TimeoutError):
        try:
            await _relay(socket, await _open(socket))
            await socket.close()
        except (HTTPException, PhonogradeError) as error:
            refusal = problem(error)
            reason = refusal.error.message.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
            async with asyncio.timeout(STALLED_SECONDS):
                await socket.send_text(refusal.model_dump_json())
                await socket.close(CLOSE_BASE + refusal.error.status, reason)


async def _open(socket: WebSocket) -> AssessConfig:
    socket.state.guard.check_origin(socket)
    try:
        message = await asyncio.wait_for(_receive(socket), OPENING_SECONDS)
        opening = Opening.model_validate_json(message.get("text") or "")
    except TimeoutError:
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "no config was sent") from None
    except ValidationError:
        raise InputError('the first message must be text, as {"config": {"text": "..."}}') from None
    socket.state.guard.check(opening.token or credential(socket))
    try:
        return ParseDict(opening.config, AssessConfig())
    except ParseError as error:
        raise InputError(f"bad config: {str(error).splitlines()[0][:200]}") from None


async def _relay(socket: WebSocket, config: AssessConfig) -> None:
    responses = socket.state.client.stream(_audio(socket), config, request_id=request_id.get())
    async with aclosing(responses):
        async for response in responses:
            large = response.ByteSize() > LARGE_BYTES
            event = await asyncio.to_thread(as_dict, response) if large else as_dict(response)
            async with asyncio.timeout(STALLED_SECONDS):
                await socket.send_json(event)


async def _audio(socket: WebSocket) -> AsyncIterator[bytes]:
    while (message := await _receive(socket)).get("bytes") is not None:
        yield message["bytes"]
    try:
        End.model_validate_json(message["text"])
    except ValidationError:
        raise InputError('after the config, send binary audio and then {"end": true}') from None


async def _receive(socket: WebSocket) -> Message:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"])
    return message
