"""The recognizer as a library: `assess` is the service's one call."""

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_protos.v1.assessment_pb2 import Status
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_recognizer import metrics
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.features import CHUNK_SAMPLES, SAMPLE_RATE
from phonograde_recognizer.pcm import Pcm
from phonograde_recognizer.peers import CompilerPeer, GraderPeer
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.session import Session


class Recognizer:
    """Safe to share between threads."""

    def __init__(
        self,
        compiler: CompilerPeer,
        grader: GraderPeer,
        shared: Shared | None = None,
        dictation: Dictation | None = None,
    ) -> None:
        self.scripts = Scripts(compiler, shared)
        self.grader = grader
        self.dictation = dictation or Dictation()

    def assess(self, requests: Iterable[AssessRequest]) -> Iterator[AssessResponse]:
        requests = iter(requests)
        first = next(requests, AssessRequest())
        if not first.HasField("config"):
            raise InputError("the first message must be the config, and audio must follow it")
        config: AssessConfig = first.config
        pcm = Pcm(config)
        needs_vosk = config.unscripted or config.transcribe
        with self.dictation.lease() if needs_vosk else nullcontext() as vosk:
            session = Session(config, self.scripts, self.grader, vosk)
            clock = _Clock()
            for request in requests:
                if request.HasField("config"):
                    raise InputError("a stream takes one config: open another for the next prompt")
                for chunk in pcm.feed(request.audio):
                    yield from clock.stamp(session.hear(chunk), CHUNK_SAMPLES / SAMPLE_RATE)
            with metrics.RESULT_DELAY.time():
                clock.limit = pcm.seconds
                last = [
                    response
                    for chunk in pcm.close()
                    for response in clock.stamp(session.hear(chunk), CHUNK_SAMPLES / SAMPLE_RATE)
                ]
                last += clock.stamp(session.finish(pcm.seconds), 0.0)
        clock.close(last[-1])
        yield from last


class _Clock:
    """Puts the audio's time on responses, and keeps a stream's metrics."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.limit = float("inf")
        self.cpu_seconds = time.thread_time()
        self.graded = -1

    def stamp(self, work: Iterator[AssessResponse], audio: float) -> list[AssessResponse]:
        self.seconds = min(round(self.seconds + audio, 3), self.limit)
        started = time.perf_counter()
        responses = list(work)
        for response in responses:
            response.audio_seconds = self.seconds
            if response.word.grade and response.word.index > self.graded:
                self.graded = response.word.index
                waited = max(self.seconds - response.word.end, 0)
                metrics.WORD_DELAY.observe(waited + time.perf_counter() - started)
        return responses

    def close(self, last: AssessResponse) -> None:
        metrics.AUDIO.inc(self.seconds)
        metrics.RESULTS.labels(
            Status.Name(last.result.status).removeprefix("STATUS_").lower()
        ).inc()
        for word in last.result.words:
            metrics.GRADES.labels(word.grade or "omitted").inc()
        if self.seconds >= 1:
            metrics.REAL_TIME_FACTOR.observe((time.thread_time() - self.cpu_seconds) / self.seconds)
