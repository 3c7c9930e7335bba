"""The recognizer as a library: `assess` is the service's one call."""

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_common.rpc import arrival, lacking, was_live
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse
from phonograde_recognizer import metrics
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.features import CHUNK_SAMPLES, SAMPLE_RATE, Floats
from phonograde_recognizer.pcm import Pcm
from phonograde_recognizer.peers import CompilerPeer, GraderPeer
from phonograde_recognizer.rounds import Job, Rounds
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.session import Session
from phonograde_recognizer.steps import Work, alone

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
        rounds: Rounds | None = None,
    ) -> None:
        """With `rounds`, streams share one core, and those at real-time pace go first."""
        self.scripts = Scripts(compiler, shared)
        self.grader = grader
        self.dictation = dictation or Dictation()
        self.rounds = rounds

    def assess(self, requests: Iterable[AssessRequest]) -> Iterator[AssessResponse]:
        requests = iter(requests)
        first = next(requests, AssessRequest())
        if not first.HasField("config"):
            raise InputError("the first message must be the config, and audio must follow it")
        config: AssessConfig = first.config
        pcm = Pcm(config)
        needs_vosk = config.unscripted or config.transcribe
        rounds = None if needs_vosk else self.rounds  # Vosk would hold up a whole round
        with (
            self.dictation.lease() if needs_vosk else nullcontext() as vosk,
            rounds.shared() if rounds else nullcontext(),
        ):
            stream = _Stream(Session(config, self.scripts, self.grader, vosk), rounds)
            for request in requests:
                if request.HasField("config"):
                    raise InputError("a stream takes one config: open another for the next prompt")
                for chunk in pcm.feed(request.audio):
                    yield from stream.hear(chunk)
                lacking.set(pcm.lacking)
            last = stream.finish(pcm.close(), pcm.seconds)
        yield from last


class _Stream:
    """Schedules a session's work, puts the audio's time on responses, and keeps its metrics."""

    def __init__(self, session: Session, rounds: Rounds | None) -> None:
        self.session, self.rounds = session, rounds
        self.due = 0.0  # when the chunk in hand would have ended, had the audio come in real time
        self.arrived, self.live = 0.0, True  # of that chunk
        self.seconds = 0.0
        self.cpu_seconds = -time.thread_time()
        self.graded = -1

    def hear(self, chunk: Floats) -> list[AssessResponse]:
        self._arrive(CHUNK_SECONDS)
        return self._do(self._hear(chunk), self.rounds)

    def finish(self, chunks: Iterable[Floats], seconds: float) -> list[AssessResponse]:
        def work() -> Work:
            for chunk in chunks:
                yield from self._hear(chunk, seconds)
            yield from self._stamped(self.session.finish())

        self._arrive(0.0)
        responses = self._do(work(), None if self.live else self.rounds)  # a learner is waiting
        responses.append(
            AssessResponse(result=self.session.result(seconds), audio_seconds=self.seconds)
        )
        was_live.set(self.live)
        if self.live:
            metrics.RESULT_DELAY.observe(time.monotonic() - self.arrived)
        metrics.AUDIO.inc(self.seconds)
        if self.seconds >= 1:
            metrics.REAL_TIME_FACTOR.observe((self.cpu_seconds + time.thread_time()) / self.seconds)
        return responses

    def _arrive(self, seconds: float) -> None:
        self.arrived = arrival.get(time.monotonic())
        self.due = max(self.due + seconds, self.arrived)
        self.live = self.due <= self.arrived + LIVE_LEAD_SECONDS
        if self.rounds and not self.live:
            self.arrived = time.monotonic()

    def _do(self, work: Work, rounds: Rounds | None) -> list[AssessResponse]:
        if not rounds:
            return alone(work, self.session.grader)
        job = Job(work, self.due, self.live, time.monotonic() + self.live * rounds.patience)
        responses = rounds.do(job)
        self.cpu_seconds += job.cpu_seconds
        return responses

    def _hear(self, chunk: Floats, limit: float = float("inf")) -> Work:
        self.seconds = min(round(self.seconds + CHUNK_SECONDS, 3), limit)
        if self.rounds and self.live:
            metrics.QUEUE.observe(time.monotonic() - self.arrived)
        yield from self._stamped(self.session.hear(chunk))

    def _stamped(self, work: Work) -> Work:
        for step in work:
            if isinstance(step, AssessResponse):
                step.audio_seconds = self.seconds
                if step.word.grade and step.word.index > self.graded:
                    self.graded = step.word.index
                    waited = max(self.seconds - step.word.end, 0)
                    metrics.WORD_DELAY.observe(waited + time.monotonic() - self.arrived)
            yield step
