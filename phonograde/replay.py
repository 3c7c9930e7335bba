"""What a client keeps of a stream, so that it can start again on another recognizer."""

import time
from collections import Counter

import grpc

from phonograde_protos.v1.recognizer_pb2 import AssessResponse

RETRY_SECONDS = 10.0
PAUSE_SECONDS = 0.2
RETRY_BYTES = 64 << 20  # the longest stream, at 16 kHz
MAX_PIECE_BYTES = 64 << 10
# A call that fails sooner, with no response, probably never reached a recognizer.
ESTABLISHED_SECONDS = 1.0

LOST = frozenset({grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED})

Place = tuple[str | None, int, float]  # a response's kind, its word, and the audio's time


class Replay:
    """The audio taken from the caller, and the responses given back."""

    def __init__(self, patience: float, capacity: int = RETRY_BYTES) -> None:
        self.patience, self.capacity = patience, capacity
        self.audio = bytearray()
        self.forgotten = 0  # bytes dropped from the start of `audio`
        self.ended = False
        self.given: Counter[Place] = Counter()
        self.seen: Counter[Place] = Counter()  # in this call
        self.failures = 0
        self.established = False
        self.deadline: float | None = None
        self.started = time.monotonic()

    def keep(self, piece: bytes | None) -> None:
        """Takes the caller's next piece, or None at the end. All before it have been sent."""
        if piece is None:
            self.ended = True
            return
        if self.forgotten or len(self.audio) > self.capacity:
            self.forgotten += len(self.audio)
            self.audio = bytearray()
        self.audio += piece

    def piece(self, sent: int) -> bytes:
        """What follows the first `sent` bytes. Empty if the caller has not supplied it yet."""
        start = sent - self.forgotten
        return bytes(self.audio[start : start + MAX_PIECE_BYTES])

    def is_new(self, response: AssessResponse) -> bool:
        """A second call repeats the first's responses, though another processor may round them."""
        index = response.word.index or response.hypothesis.index
        place = response.WhichOneof("event"), index, response.audio_seconds
        self.seen[place] += 1
        if self.seen[place] <= self.given[place]:
            return False
        self.given[place] += 1
        self.established, self.deadline = True, None
        return True

    def worth_retrying(self, code: grpc.StatusCode) -> bool:
        """Notes a failed call. A server that was never reached gets only one more try."""
        self.seen.clear()
        now = time.monotonic()
        if not self.failures and now - self.started > ESTABLISHED_SECONDS:
            self.established = True
        # When a replica is lost, the others may be full for a moment.
        crowded = code == grpc.StatusCode.RESOURCE_EXHAUSTED and self.failures > 0
        self.failures += 1
        self.deadline = self.deadline or now + self.patience
        if self.forgotten or now >= self.deadline or not (code in LOST or crowded):
            return False
        return self.established or self.failures == 1
