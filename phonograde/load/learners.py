"""Learners who read one take after another, in 100 ms messages, and time the answers."""

import asyncio
import itertools
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import grpc

from phonograde.audio import BYTES_PER_SECOND, in_messages
from phonograde.exchange import exchange
from phonograde.results import status_name
from phonograde_common.rpc import Access, open_async_channel
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest, AssessResponse

ASSESS = "/phonograde.v1.Recognizer/Assess"
PAUSE_SECONDS = 0.3  # a word followed by a gap this long is followed by silence
RAMP_SECONDS = 3.0  # over which live learners start
REST_SECONDS = 0.1  # after a failed take
GRACE_SECONDS = 120.0  # past the end of a take, before its call is given up

Call = grpc.aio.StreamStreamCall[bytes, AssessResponse]


@dataclass(frozen=True)
class Take:
    """Serialised ahead, so that the generator takes little of the CPU that it measures."""

    messages: list[bytes]
    times: list[float]  # when each one has been spoken

    @classmethod
    def of(cls, pcm: Iterable[bytes], text: str, silence_seconds: int = 0) -> Self:
        silence = bytes(silence_seconds * BYTES_PER_SECOND)
        pieces = list(in_messages([*pcm, silence]))
        requests = [AssessRequest(config=AssessConfig(text=text))]
        requests += (AssessRequest(audio=piece) for piece in pieces)
        times = itertools.accumulate((len(p) / BYTES_PER_SECOND for p in pieces), initial=0.0)
        return cls([request.SerializeToString() for request in requests], list(times))


@dataclass
class Tally:
    """Delays count from when the audio was due, so a late generator makes them worse."""

    audio_seconds: float = 0.0
    statuses: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    result_delays: list[float] = field(default_factory=list)
    delays_before_speech: list[float] = field(default_factory=list)
    delays_before_silence: list[float] = field(default_factory=list)

    def add_delays(self, result: Result, answered: float, word_delays: dict[int, float]) -> None:
        self.result_delays.append(answered - result.audio_seconds)
        words = [word for word in result.words if word.grade]
        following = [*(word.start for word in words[1:]), math.inf]
        for word, start in zip(words, following, strict=False):
            silent = start - word.end >= PAUSE_SECONDS
            delays = self.delays_before_silence if silent else self.delays_before_speech
            delays.append(word_delays.get(word.index, answered - word.end))


@dataclass
class Crowd:
    address: str
    access: Access
    streams: int
    live: bool = True  # otherwise audio goes as fast as the server takes it
    tally: Tally = field(default_factory=Tally)

    async def read(self, takes: Iterator[Take]) -> Tally:
        """Goes on until `takes` runs out. A failed take is counted, and not tried again."""
        async with open_async_channel(self.address, self.access) as channel:
            assess: grpc.aio.StreamStreamMultiCallable[bytes, AssessResponse]
            assess = channel.stream_stream(ASSESS, None, AssessResponse.FromString)

            async def learner(number: int) -> None:
                await asyncio.sleep(self.live * RAMP_SECONDS * number / self.streams)
                for take in takes:
                    seconds = take.times[-1] + GRACE_SECONDS
                    await self._take(assess(timeout=seconds, metadata=self.access.metadata), take)

            await asyncio.gather(*map(learner, range(self.streams)))
        return self.tally

    async def _take(self, call: Call, take: Take) -> None:
        started, word_delays = time.monotonic(), dict[int, float]()
        try:
            async for response in exchange(call, self._spoken(take, started)):
                now, word = time.monotonic() - started, response.word
                if word.grade:
                    word_delays.setdefault(word.index, now - word.end)
        except grpc.aio.AioRpcError as error:
            self.tally.failures[error.code().name] += 1
            await asyncio.sleep(REST_SECONDS)
            return
        result = response.result
        self.tally.audio_seconds += result.audio_seconds
        self.tally.statuses[status_name(result)] += 1
        if self.live:
            self.tally.add_delays(result, now, word_delays)

    async def _spoken(self, take: Take, started: float) -> AsyncIterator[bytes]:
        for message, spoken in zip(take.messages, take.times, strict=True):
            if self.live:
                await asyncio.sleep(started + spoken - time.monotonic())
            yield message


def for_seconds(takes: Sequence[Take], seconds: float) -> Iterator[Take]:
    deadline = time.monotonic() + seconds
    return itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(takes))
