"""The client for asyncio."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from contextlib import aclosing
from typing import Self

from grpc.aio import AioRpcError

from phonograde.audio import AudioSource, in_messages, read_audio
from phonograde.calls import Prompt, as_config, call_metadata, file_config
from phonograde.exchange import exchange
from phonograde.replay import PAUSE_SECONDS, RETRY_BYTES, RETRY_SECONDS, Replay
from phonograde_common.rpc import Access, calling, open_async_channel
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub

Responses = AsyncGenerator[AssessResponse]


class AsyncClient:
    """Like `Client` with a server. Make it inside the event loop that will use it."""

    def __init__(
        self,
        server: str,
        access: Access | None = None,
        *,
        retry_seconds: float = RETRY_SECONDS,
        retry_bytes: int = RETRY_BYTES,
    ) -> None:
        """A stream that has passed `retry_bytes` of audio is no longer kept for a retry."""
        self.server, self.retry_seconds, self.retry_bytes = server, retry_seconds, retry_bytes
        self.access = access or Access.from_environment()
        self.channel = open_async_channel(server, self.access)

    async def assess(self, audio: AudioSource, prompt: Prompt) -> Result:
        """Grades an audio file, given by its path or open for reading."""
        return await final_result(self.stream_file(audio, prompt))

    def stream_file(self, audio: AudioSource, prompt: Prompt) -> Responses:
        return self.stream(in_messages(read_audio(audio)), file_config(prompt))

    async def stream(
        self, pcm: AsyncIterable[bytes] | Iterable[bytes], prompt: Prompt, *, request_id: str = ""
    ) -> Responses:
        """Grades PCM as it comes. A plain iterable is read on a thread, so it may block."""
        stub, replay = RecognizerStub(self.channel), Replay(self.retry_seconds, self.retry_bytes)
        source = _Source(pcm if isinstance(pcm, AsyncIterable) else _threaded(pcm), replay)
        config, metadata = as_config(prompt), call_metadata(self.access, request_id)
        try:
            with calling(self.server):
                while True:
                    call = stub.Assess(metadata=metadata)
                    try:
                        async with aclosing(exchange(call, source.requests(config))) as responses:
                            async for response in responses:
                                if source.failure:
                                    raise source.failure
                                if replay.is_new(response):
                                    yield response
                        return
                    except AioRpcError as error:
                        if source.failure:
                            raise source.failure from None
                        if not replay.worth_retrying(error.code()):
                            raise
                    await asyncio.sleep(PAUSE_SECONDS)
        finally:
            source.close()

    async def close(self) -> None:
        await self.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def final_result(responses: Responses) -> Result:
    result = Result()
    async for response in responses:
        result = response.result
    return result


async def _threaded(pcm: Iterable[bytes]) -> AsyncIterator[bytes]:
    pieces = iter(pcm)
    while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
        yield piece


class _Source:
    """The caller's audio, read once however many calls send it."""

    def __init__(self, pcm: AsyncIterable[bytes], replay: Replay) -> None:
        self.pcm, self.replay = aiter(pcm), replay
        self.pulling: asyncio.Task[None] | None = None
        self.failure: Exception | None = None

    async def requests(self, config: AssessConfig) -> AsyncIterator[AssessRequest]:
        yield AssessRequest(config=config)
        sent = 0
        while (piece := self.replay.piece(sent)) or not self.replay.ended:
            if piece:
                sent += len(piece)
                yield AssessRequest(audio=piece)
            else:
                if not self.pulling or self.pulling.done():
                    self.pulling = asyncio.create_task(self._pull())
                await asyncio.shield(self.pulling)  # the read outlives a call that fails

    async def _pull(self) -> None:
        try:
            self.replay.keep(await anext(self.pcm, None))
        except Exception as error:
            self.failure = error  # gRPC would report a cancellation
            self.replay.keep(None)

    def close(self) -> None:
        if self.pulling:
            self.pulling.cancel()
