"""The Python client: of a server, or of the same code in this process."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from phonograde.audio import AudioSource, in_messages, read_audio
from phonograde_common.rpc import calling, open_channel
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub

if TYPE_CHECKING:
    from phonograde_recognizer.recognizer import Recognizer


class Client:
    """Safe to share between threads."""

    def __init__(self, server: "str | Recognizer | None" = None) -> None:
        """`server` is HOST:PORT. Without one, the work is done in this process."""
        if server is None:
            from phonograde.local import local_recognizer  # needs pynini, which clients may lack

            server = local_recognizer()
        self.server = server
        self.channel = open_channel(server) if isinstance(server, str) else None

    def assess(self, audio: AudioSource, prompt: str | AssessConfig) -> Result:
        """Grades an audio file, given by its path or open for reading."""
        return deque(self.stream_file(audio, prompt), maxlen=1)[0].result

    def stream_file(
        self, audio: AudioSource, prompt: str | AssessConfig
    ) -> Iterator[AssessResponse]:
        config = AssessConfig()
        config.CopyFrom(_config(prompt))
        config.ClearField("sample_rate")
        config.ClearField("encoding")
        return self.stream(in_messages(read_audio(audio)), config)

    def stream(self, pcm: Iterable[bytes], prompt: str | AssessConfig) -> Iterator[AssessResponse]:
        """Grades PCM as it comes: 16 kHz 16-bit mono, unless the config says otherwise."""
        failures: list[Exception] = []

        def requests() -> Iterator[AssessRequest]:
            yield AssessRequest(config=_config(prompt))
            try:
                yield from (AssessRequest(audio=piece) for piece in pcm)
            except Exception as error:
                if not self.channel:
                    raise
                failures.append(error)  # gRPC would log it and report something else

        if not isinstance(self.server, str):
            yield from self.server.assess(requests())
            return
        assert self.channel
        call = RecognizerStub(self.channel).Assess(requests())
        try:
            with calling(self.server):
                for response in call:
                    if failures:
                        raise failures[0]
                    yield response
        finally:
            call.cancel()

    def close(self) -> None:
        if self.channel:
            self.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _config(prompt: str | AssessConfig) -> AssessConfig:
    return AssessConfig(text=prompt) if isinstance(prompt, str) else prompt
