"""The front's side of the workers: starts them, finds the least busy, and replaces the dead."""

import asyncio
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Self

from phonograde.server import wire
from phonograde.server.metrics import RESTARTS, Totals
from phonograde.server.settings import Settings
from phonograde_common.errors import UnavailableError
from phonograde_common.logs import request_id

CHECK_SECONDS = 5.0
HUNG_SECONDS = 30.0  # a worker that cannot list its metrics in this time is killed
SCRAPE_SECONDS = 2.0
SPARE_LINES = 8  # kept open for each worker, so that a call need not start a thread
ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "1",  # more arenas would cost memory, and win nothing under the GIL
    "OPENBLAS_NUM_THREADS": "1",
    "DUCC0_NUM_THREADS": "1",  # or SciPy's first FFT starts a pool of threads, before the fork
}
log = logging.getLogger(__name__)


class Line:
    """A socket to a thread of a worker."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.held = bytearray()
        self.was_live = False  # the last stream that it carried
        self.total = self.wanted = 0  # of this call's messages: so far, and by the latest WANT

    @classmethod
    async def through(cls, control: socket.socket) -> tuple[Self, socket.socket]:
        """Sends one end of a new socket to the process behind `control`."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(control, [b"+"], [theirs.fileno()])
            except OSError:
                ours.close()
                raise UnavailableError("a worker is not answering: try again") from None
        return cls(*await asyncio.open_unix_connection(sock=ours)), ours

    @property
    def awaited(self) -> bool:
        """Whether the messages so far give the worker something to do."""
        return self.total >= self.wanted

    def hold(self, message: bytes) -> None:
        self.total += len(message)
        self.held += wire.frame(wire.MESSAGE, message)

    def flush(self, last: bytes = b"") -> None:
        if (self.held or last) and not self.writer.is_closing():
            self.writer.write(bytes(self.held) + last)
        self.held.clear()

    async def receive(self) -> bytes | None:
        """The next message, or None at the end. Raises the worker's error."""
        while True:
            try:
                kind, _, size = wire.HEADER.unpack(await self.reader.readexactly(wire.HEADER.size))
                content = await self.reader.readexactly(size)
            except asyncio.IncompleteReadError, ConnectionError:
                raise UnavailableError("a worker stopped: try again") from None
            if kind == wire.ERROR:
                raise pickle.loads(content)
            if kind == wire.MESSAGE:
                return content
            if kind == wire.END:
                self.was_live = content == wire.LIVE
                return None
            self.wanted = int(content)

    def close(self) -> None:
        self.writer.transport.abort()


class Worker:
    def __init__(self, pid: int, control: socket.socket) -> None:
        self.pid, self.control = pid, control
        self.calls = 0
        self.spare: list[Line] = []

    @asynccontextmanager
    async def call(self, method: str, frames: bytes = b"") -> AsyncIterator[Line]:
        """A line on which the call has begun. Leave by an exception, or read it to the end."""
        self.calls += 1
        line = None
        try:
            line = self.spare.pop() if self.spare else (await Line.through(self.control))[0]
            line.total = line.wanted = 0
            opening = wire.frame(wire.CALL, f"{method} {request_id.get()}".encode())
            line.writer.write(opening + frames)
            yield line
            if len(self.spare) < SPARE_LINES:
                self.spare.append(line)
                line = None
        finally:
            self.calls -= 1
            if line:
                line.close()

    async def ask(self, method: str, request: bytes = b"") -> bytes:
        frames = wire.frame(wire.MESSAGE, request) + wire.frame(wire.END)
        async with self.call(method, frames) as line:
            response = await line.receive()
            await line.receive()
        return response or b""


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.control, theirs = socket.socketpair()
        with theirs:
            self.nursery = subprocess.Popen(
                [sys.executable, "-P", "-m", "phonograde.server.nursery", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ENVIRONMENT},
            )
        assert self.nursery.stdin
        with self.nursery.stdin as pipe:
            pickle.dump(settings, pipe)
        self.workers: list[Worker] = []
        self.totals = Totals()
        self.tasks: list[asyncio.Task[None]] = []

    async def start(self, size: int) -> None:
        """Returns when every worker is ready. A task in `tasks` ends if the nursery is lost."""
        self.nursery_line = Line(*await asyncio.open_unix_connection(sock=self.control))
        await self.nursery_line.receive()
        self.tasks = [asyncio.create_task(self._keep(*await self._fork())) for _ in range(size)]
        self.tasks.append(asyncio.create_task(self._watch_nursery()))

    def least_busy(self) -> Worker:
        if not self.workers:
            raise UnavailableError("no worker is running: try again")
        return min(self.workers, key=lambda worker: worker.calls)

    async def refresh_metrics(self) -> None:
        """A worker that is slow to answer is reported as it last was."""
        asking = (self._collect(worker, SCRAPE_SECONDS) for worker in self.workers)
        await asyncio.gather(*asking, return_exceptions=True)

    async def stop(self) -> None:
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        # A worker is still listed if its task was cancelled before it began.
        for control in (self.control, *(worker.control for worker in self.workers)):
            with suppress(OSError):
                control.shutdown(socket.SHUT_RDWR)
        if not self.tasks:
            self.nursery.kill()  # it is still loading
        await asyncio.to_thread(self.nursery.wait)

    async def _fork(self) -> tuple[Worker, Line]:
        lifeline, control = await Line.through(self.control)
        worker = Worker(int(await lifeline.receive() or b""), control)
        self.workers.append(worker)
        return worker, lifeline

    async def _watch_nursery(self) -> None:
        await self.nursery_line.receive()

    async def _keep(self, worker: Worker, lifeline: Line) -> None:
        while True:
            ended = asyncio.create_task(lifeline.reader.read())
            try:
                while not (await asyncio.wait([ended], timeout=CHECK_SECONDS))[0]:
                    with suppress(UnavailableError):
                        await self._collect(worker, HUNG_SECONDS)
            except TimeoutError:
                log.error("a worker is hung")
            finally:
                if not ended.done():
                    with suppress(ProcessLookupError):
                        os.kill(worker.pid, signal.SIGKILL)
                self.workers.remove(worker)
                for line in (lifeline, *worker.spare):
                    line.close()
            log.error("replacing a worker", extra={"fields": {"pid": worker.pid}})
            RESTARTS.inc()
            self.totals.retire(worker.pid)
            worker, lifeline = await self._fork()

    async def _collect(self, worker: Worker, seconds: float) -> None:
        async with asyncio.timeout(seconds):
            families = pickle.loads(await worker.ask(wire.METRICS))
        if worker in self.workers:
            self.totals.running[worker.pid] = families
