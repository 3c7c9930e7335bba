"""Passes on the audio of a crowd all at once, so that its worker does it in one round."""

import asyncio
import time

from phonograde.server.pool import Line, Pool, Worker

CROWD = 8  # streams in a worker. Fewer would gain too little from waiting
BEAT_SECONDS = 0.16
MOST_HELD_BYTES = 64 << 10  # more than a live stream sends in a beat


class Beat:
    """The workers have their beats in turn, which leaves a core free for results."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.lines: dict[Worker, set[Line]] = {}

    def send(self, worker: Worker, line: Line) -> None:
        """Flushes the line now, or on the worker's next beat."""
        workers = self.pool.workers
        if worker.calls < CROWD or len(line.held) > MOST_HELD_BYTES or worker not in workers:
            line.flush()
        elif worker in self.lines:
            self.lines[worker].add(line)
        else:
            self.lines[worker] = {line}
            offset = BEAT_SECONDS * workers.index(worker) / len(workers)
            wait = (offset - time.monotonic()) % BEAT_SECONDS
            asyncio.get_running_loop().call_later(wait, self._strike, worker)

    def _strike(self, worker: Worker) -> None:
        for line in self.lines.pop(worker):
            if line.awaited:
                line.flush()
