"""Shares one core among streams, a chunk at a time, so that a flood delays no live learner."""

import heapq
import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Turns:
    """A lock that goes to the waiting chunk that is due first."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.taken = False
        self.waiting: list[tuple[float, int, threading.Lock]] = []
        self.arrivals = itertools.count()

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


_held: ContextVar[tuple[Turns, float] | None] = ContextVar("turn", default=None)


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
