"""The recognizer as a library: `assess` is the service's one call."""

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_common.rpc import arrival, lacking
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_recognizer import metrics
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.features import CHUNK_SAMPLES, SAMPLE_RATE
from phonograde_recognizer.pcm import Pcm
from phonograde_recognizer.peers import CompilerPeer, GraderPeer
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.session import Session
from phonograde_recognizer.turns import Turns

CHUNK_SECONDS = CHUNK_SAMPLES / SAMPLE_RATE
LIVE_LEAD_SECONDS = 2.0  # a stream further ahead of real time is a file, and nobody is waiting


class Recognizer:
    """Safe to share between threads."""

    def __init__(
        self,
        compiler: CompilerPeer,
        grader: GraderPeer,
        shared: Shared | None = None,
        dictation: Dictation | None = None,
        turns: Turns | None = None,
    ) -> None:
        """With `turns`, streams decode one at a time, and those at real-time pace go first."""
        self.scripts = Scripts(compiler, shared)
        self.grader = grader
        self.dictation = dictation or Dictation()
        self.turns = turns

    def assess(self, requests: Iterable[AssessRequest]) -> Iterator[AssessResponse]:
        requests = iter(requests)
        first = next(requests, AssessRequest())
        if not first.HasField("config"):
            raise InputError("the first message must be the config, and audio must follow it")
        config: AssessConfig = first.config
        pcm = Pcm(config)
        needs_vosk = config.unscripted or config.transcribe
        with (
            self.dictation.lease() if needs_vosk else nullcontext() as vosk,
            self.turns.shared() if self.turns else nullcontext(),
        ):
            session = Session(config, self.scripts, self.grader, vosk)
            clock = _Clock(None if vosk else self.turns)  # Vosk would sit on the turn
            for request in requests:
                if request.HasField("config"):
                    raise InputError("a stream takes one config: open another for the next prompt")
                for chunk in pcm.feed(request.audio):
                    yield from clock.chunk(session.hear(chunk))
                lacking.set(pcm.lacking)
            clock.end(pcm.seconds)
            last = [r for chunk in pcm.close() for r in clock.chunk(session.hear(chunk))]
            last += clock.stamp(session.finish(pcm.seconds), time.monotonic())
        clock.close()
        yield from last


class _Clock:
    """Schedules a stream's work, puts the audio's time on responses, and keeps its metrics."""

    def __init__(self, turns: Turns | None) -> None:
        self.turns = turns
        self.due = 0.0  # when the chunk in hand would have ended, had the audio come in real time
        self.seconds = 0.0
        self.limit = float("inf")
        self.waiting_since: float | None = None  # when a live learner's audio ended
        self.cpu_seconds = time.thread_time()
        self.graded = -1

    def chunk(self, work: Iterator[AssessResponse]) -> list[AssessResponse]:
        arrived = arrival.get(time.monotonic())
        self.seconds = min(round(self.seconds + CHUNK_SECONDS, 3), self.limit)
        self.due = max(self.due + CHUNK_SECONDS, arrived)
        if not self.turns:
            return self.stamp(work, arrived)
        # A result is more urgent than a word's grade.
        due = self.due if self.waiting_since is None else self.waiting_since - CHUNK_SECONDS
        self.turns.take(due)
        try:
            if due > arrived + LIVE_LEAD_SECONDS:
                return self.stamp(work, time.monotonic())
            metrics.QUEUE.observe(time.monotonic() - arrived)
            return self.stamp(work, arrived)
        finally:
            self.turns.give_up()

    def stamp(self, work: Iterator[AssessResponse], started: float) -> list[AssessResponse]:
        responses = list(work)
        for response in responses:
            response.audio_seconds = self.seconds
            if response.word.grade and response.word.index > self.graded:
                self.graded = response.word.index
                waited = max(self.seconds - response.word.end, 0)
                metrics.WORD_DELAY.observe(waited + time.monotonic() - started)
        return responses

    def end(self, seconds: float) -> None:
        self.limit, ended = seconds, arrival.get(time.monotonic())
        if self.due <= ended + LIVE_LEAD_SECONDS:
            self.waiting_since = ended

    def close(self) -> None:
        if self.waiting_since is not None:
            metrics.RESULT_DELAY.observe(time.monotonic() - self.waiting_since)
        metrics.AUDIO.inc(self.seconds)
        if self.seconds >= 1:
            metrics.REAL_TIME_FACTOR.observe((time.thread_time() - self.cpu_seconds) / self.seconds)
