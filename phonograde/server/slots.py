"""How many streams a server admits: its limit, or up to a fifth fewer while results come late."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from phonograde.server import metrics
from phonograde_common.errors import BusyError

LATE_SECONDS = 0.15
ASSURED_SHARE = 0.8
CUT_SHARE, CUT_SECONDS = 0.02, 0.3  # cuts are spaced, so that one stall refuses nobody
RECOVERY = 0.05  # of a slot, for each result that is not late


class Slots:
    def __init__(self, most: int) -> None:
        self.most, self.room, self.taken = most, float(most), 0
        self.last_cut = -math.inf

    @property
    def capacity(self) -> int:
        return math.ceil(self.room)

    @contextmanager
    def one(self) -> Iterator[None]:
        if self.taken >= self.capacity:
            metrics.REFUSED.inc()
            raise BusyError("the recognizer is at capacity: try again shortly")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    def answered(self, live: bool, ended: float, now: float) -> None:
        """Learns from a result sent `now`, for audio that `ended` earlier. A file may wait."""
        if now - ended <= LATE_SECONDS or not live:
            self.room = min(self.room + RECOVERY, self.most)
        elif now - self.last_cut >= CUT_SECONDS:
            self.room = max(self.room - CUT_SHARE * self.most, ASSURED_SHARE * self.most)
            self.last_cut = now
