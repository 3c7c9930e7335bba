"""A time limit on each of many waits. A timer for each would cost too much."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager


class Watchdog:
    def __init__(self, limit: asyncio.Timeout) -> None:
        self.limit, self.loop = limit, asyncio.get_running_loop()
        self.deadline: float | None = None
        self.timer: asyncio.TimerHandle | None = None

    async def within[T](self, seconds: float, wait: Awaitable[T]) -> T:
        """No deadline may be earlier than the one before it."""
        self.deadline = self.loop.time() + seconds
        if not self.timer:
            self._check()
        result = await wait
        self.deadline = None
        return result

    def _check(self) -> None:
        self.timer = None
        if self.deadline is None:
            return
        if self.loop.time() < self.deadline:
            self.timer = self.loop.call_at(self.deadline, self._check)
        elif not self.limit.expired():
            self.limit.reschedule(self.deadline)


@asynccontextmanager
async def watched() -> AsyncIterator[Watchdog]:
    """Raises `TimeoutError` if one of its waits takes too long."""
    async with asyncio.timeout(None) as limit:
        watchdog = Watchdog(limit)
        try:
            yield watchdog
        finally:
            if watchdog.timer:
                watchdog.timer.cancel()
