"""The Python client: of a server, or of the same code in this process."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Self

import grpc

from phonograde.audio import AudioSource, in_messages, read_audio
from phonograde.calls import Prompt, as_config, call_metadata, file_config, importing_services
from phonograde.replay import PAUSE_SECONDS, RETRY_SECONDS, Replay
from phonograde_common.rpc import Access, calling, open_channel
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub

if TYPE_CHECKING:
    from phonograde_recognizer.recognizer import Recognizer


class Client:
    """Safe to share between threads."""

    def __init__(
        self,
        server: str | Recognizer | None = None,
        access: Access | None = None,
        *,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        """`server` is HOST:PORT. Without one, the work is done in this process.

        A stream that loses its recognizer looks for another for `retry_seconds`.
        """
        if server is None:
            with importing_services():
                from phonograde.local import local_recognizer

            server = local_recognizer()
        self.server, self.retry_seconds = server, retry_seconds
        self.access = access or Access.from_environment()
        self.channel = open_channel(server, self.access) if isinstance(server, str) else None

    def assess(self, audio: AudioSource, prompt: Prompt) -> Result:
        """Grades an audio file, given by its path or open for reading."""
        return deque(self.stream_file(audio, prompt), maxlen=1)[0].result

    def stream_file(self, audio: AudioSource, prompt: Prompt) -> Iterator[AssessResponse]:
        return self.stream(in_messages(read_audio(audio)), file_config(prompt))

    def stream(
        self, pcm: Iterable[bytes], prompt: Prompt, *, request_id: str = ""
    ) -> Iterator[AssessResponse]:
        """Grades PCM as it comes: 16 kHz 16-bit mono, unless the config says otherwise."""
        config = as_config(prompt)
        if not isinstance(self.server, str):
            audio = (AssessRequest(audio=piece) for piece in pcm)
            yield from self.server.assess(chain([AssessRequest(config=config)], audio))
            return
        assert self.channel
        stub, replay = RecognizerStub(self.channel), Replay(self.retry_seconds)
        source = _Source(pcm, replay)
        metadata = call_metadata(self.access, request_id)
        with calling(self.server):
            while True:
                call = stub.Assess(source.requests(config), metadata=metadata)
                try:
                    for response in call:
                        if source.failure:
                            raise source.failure
                        if replay.is_new(response):
                            yield response
                    return
                except grpc.RpcError as error:
                    if source.failure:
                        raise source.failure from None
                    if not replay.worth_retrying(error.code()):
                        raise
                finally:
                    call.cancel()
                time.sleep(PAUSE_SECONDS)

    def close(self) -> None:
        if self.channel:
            self.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Source:
    """The caller's audio, read once however many calls send it."""

    def __init__(self, pcm: Iterable[bytes], replay: Replay) -> None:
        self.pcm, self.replay = iter(pcm), replay
        self.lock = threading.Lock()  # a failed call's thread may still be waiting for audio
        self.failure: Exception | None = None

    def requests(self, config: AssessConfig) -> Iterator[AssessRequest]:
        yield AssessRequest(config=config)
        sent = 0
        while piece := self.replay.piece(sent) or self._pull(sent):
            sent += len(piece)
            yield AssessRequest(audio=piece)

    def _pull(self, sent: int) -> bytes:
        with self.lock:
            while not (piece := self.replay.piece(sent)) and not self.replay.ended:
                try:
                    self.replay.keep(next(self.pcm, None))
                except Exception as error:
                    self.failure = error  # gRPC would log it and report something else
                    self.replay.keep(None)
            return piece
