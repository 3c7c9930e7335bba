"""Shares one core among streams, a chunk at a time, so that a flood delays no live learner."""

import heapq
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CROWD = 16  # streams, among which another word is never far off
LATE_SECONDS = 0.3


class Turns:
    """A lock that goes to the waiting chunk that is due first."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.freed = threading.Condition(self.lock)
        self.taken = False
        self.streams = 0
        self.waiting: list[tuple[float, int, threading.Lock]] = []
        self.arrivals = itertools.count()

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Counts a stream in."""
        with self.lock:
            self.streams += 1
        try:
            yield
        finally:
            with self.lock:
                self.streams -= 1

    def let_others_work(self, seconds: float) -> None:
        """Returns sooner if no other stream is likely to do any."""
        with self.freed:
            self.freed.wait_for(lambda: not self.taken and self.streams < CROWD, seconds)

    def take(self, due: float) -> None:
        _held.set((self, due))
        with self.lock:
            if not self.taken:
                self.taken = True
                return
            gate = threading.Lock()
            gate.acquire()
            heapq.heappush(self.waiting, (due, next(self.arrivals), gate))
        gate.acquire()

    def give_up(self) -> None:
        _held.set(None)
        with self.lock:
            if self.waiting:
                heapq.heappop(self.waiting)[-1].release()
            else:
                self.taken = False
                if self.streams < CROWD:
                    self.freed.notify_all()


_held: ContextVar[tuple[Turns, float] | None] = ContextVar("turn", default=None)


def unhurried() -> Turns | None:
    """The turns of which this thread has one, unless its chunk is overdue or a result awaits it."""
    held = _held.get()
    return held[0] if held and time.monotonic() < held[1] + LATE_SECONDS else None


@contextmanager
def standing_aside() -> Iterator[None]:
    """Lets other streams have this thread's turn, if it has one, while it waits for a peer."""
    if held := _held.get():
        held[0].give_up()
    try:
        yield
    finally:
        if held:
            held[0].take(held[1])
