"""Gathers the words of several streams for one call, which costs more than grading a word does."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from phonograde_common.rpc import MAX_BATCH_WORDS
from phonograde_protos.v1.grader_pb2 import GradeRequest, GradeResponse
from phonograde_recognizer.turns import Turns

GATHERING_SECONDS = 0.06


@dataclass
class _Batch:
    requests: list[GradeRequest] = field(default_factory=list)
    responses: Sequence[GradeResponse] = ()
    answered: threading.Event = field(default_factory=threading.Event)


class Batches:
    """The first stream to join a batch waits for others, and then sends it."""

    def __init__(self, send: Callable[[Sequence[GradeRequest]], Sequence[GradeResponse]]) -> None:
        self.send = send
        self.lock = threading.Lock()
        self.open = _Batch()

    def join(self, request: GradeRequest, turns: Turns) -> GradeResponse | None:
        """None if no other word came, or if `send` gave nothing."""
        with self.lock:
            batch, place = self.open, len(self.open.requests)
            if place == MAX_BATCH_WORDS:
                return None
            batch.requests.append(request)
        if place:
            batch.answered.wait()
        else:
            try:
                turns.let_others_work(GATHERING_SECONDS)
                with self.lock:
                    self.open = _Batch()
                if len(batch.requests) > 1:
                    batch.responses = self.send(batch.requests)
            finally:
                batch.answered.set()
        if not batch.responses:
            return None
        own = GradeResponse()  # or this stream would keep the whole batch in memory
        own.CopyFrom(batch.responses[place])
        return own
