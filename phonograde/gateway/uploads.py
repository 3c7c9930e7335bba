"""Uploaded audio: held in memory only, within limits, and graded whole."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http import HTTPStatus
from typing import BinaryIO

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from phonograde.async_client import final_result
from phonograde.audio import BYTES_PER_SECOND, read_audio
from phonograde.gateway.traffic import GONE
from phonograde_common.errors import BusyError, InputError
from phonograde_common.logs import request_id
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig

MAX_BODY_BYTES = 32 << 20
MAX_AUDIO_SECONDS = 10 * 60
MAX_HELD_BYTES = 256 << 20  # by all uploads together
UPLOAD_SECONDS = 120
DECODING_THREADS = 2


class Uploads:
    """The memory and the threads that all uploads share."""

    def __init__(self) -> None:
        self.held = 0
        self.decoders = ThreadPoolExecutor(DECODING_THREADS, "decoder")

    @contextmanager
    def receiving(self, request: Request) -> Iterator[Upload]:
        upload = Upload(request, self)
        try:
            yield upload
        finally:
            self.held -= upload.held


class Upload:
    def __init__(self, request: Request, shared: Uploads) -> None:
        self.request, self.shared = request, shared
        self.held = 0

    async def body(self) -> AsyncGenerator[bytes]:
        _check_size(int(self.request.headers.get("content-length", 0)))
        deadline = asyncio.get_running_loop().time() + UPLOAD_SECONDS
        chunks = self.request.stream()
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, b"")
            except TimeoutError:
                message = f"an upload may take {UPLOAD_SECONDS} seconds at most"
                raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, message) from None
            except ClientDisconnect:
                raise HTTPException(GONE, "the upload was abandoned") from None
            if not chunk:
                return
            self._hold(len(chunk))
            _check_size(self.held)
            yield chunk

    async def form(self) -> FormData:
        kind = self.request.headers.get("content-type", "")
        if not kind.lower().startswith("multipart/form-data"):
            raise HTTPException(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
                "send multipart/form-data, with the fields audio and text",
            )
        parser = MultiPartParser(self.request.headers, self.body(), max_files=4, max_fields=20)
        parser.spool_max_size = MAX_BODY_BYTES  # a larger file would be written to disk
        try:
            return await parser.parse()
        except MultiPartException as error:
            raise InputError(error.message) from None

    async def assess(self, file: BinaryIO, config: AssessConfig) -> Result:
        """Decodes first, so that a bad or overlong file costs the recognizer nothing."""
        pcm = await asyncio.wrap_future(self.shared.decoders.submit(_decode, file))
        self._hold(2 * len(pcm))  # the client keeps a copy to retry from

        async def whole() -> AsyncIterator[bytes]:
            yield pcm

        client = self.request.state.client
        return await final_result(client.stream(whole(), config, request_id=request_id.get()))

    def _hold(self, size: int) -> None:
        self.held += size
        self.shared.held += size
        if self.shared.held > MAX_HELD_BYTES:
            raise BusyError("the gateway has too many uploads in progress: try again shortly")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise _too_large(f"a request may have {MAX_BODY_BYTES >> 20} MiB at most")


def _decode(file: BinaryIO) -> bytes:
    pcm = bytearray()
    for piece in read_audio(file):
        pcm += piece
        if len(pcm) > MAX_AUDIO_SECONDS * BYTES_PER_SECOND:
            raise _too_large(f"an upload may hold {MAX_AUDIO_SECONDS // 60} minutes at most")
    return bytes(pcm)


def _too_large(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
