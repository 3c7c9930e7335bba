"""Shares one core among streams, in rounds that take a chunk of each through one stage at a time.

A chunk costs much less when the one before it has left the model and the code in the
processor's caches, and a call to a grader costs more than a grade. The thread of one waiting stream
does a whole round.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import attrgetter

from phonograde_common.batches import MAX_BATCH_WORDS
from phonograde_protos.v1.grader_pb2 import GradeBatchRequest
from phonograde_protos.v1.recognizer_pb2 import AssessResponse
from phonograde_recognizer.peers import GraderPeer
from phonograde_recognizer.steps import STAGE_END, Grading, Work, alone

GATHERING_SECONDS = 0.003  # for the threads of chunks that came together to wake
ASKING_SECONDS = 0.03  # the longest that a word waits for those of later rounds
FILES_IN_A_ROUND = 4  # which is all that a flood can delay a live stream by


@dataclass(eq=False)
class Job:
    """One stream's share of a round."""

    work: Work
    due: float  # the earliest goes first
    live: bool
    start_by: float  # a round begins then, however few have joined it
    responses: list[AssessResponse] = field(default_factory=list)
    grading: Grading | None = None  # that the work has stopped at
    error: Exception | None = None
    cpu_seconds: float = 0.0  # its own, less what its thread spent on the round
    duty: Duty | None = None
    gate: threading.Lock = field(default_factory=threading.Lock)

    def wake(self, duty: Duty | None = None) -> None:
        """Lets its thread go on, or gives that something to do for the others."""
        self.duty = duty
        self.gate.release()

    def advance(self) -> bool:
        """Does one stage. Returns whether another can follow at once."""
        self.grading = None
        try:
            for step in self.work:
                if step is STAGE_END:
                    return True
                if isinstance(step, Grading):
                    self.grading = step
                    break
                self.responses.append(step)
        except Exception as error:
            self.error = error
        return False


type Duty = Callable[[Job], None]


class Rounds:
    def __init__(self, grader: GraderPeer) -> None:
        self.grader = grader
        self.changed = threading.Condition(threading.Lock())
        self.waiting: list[Job] = []  # one of them leads
        self.asking: list[Job] = []  # for the next call to the grader
        self.start_by = math.inf
        self.busy = False
        self.streams = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Counts a stream in."""
        with self.changed:
            self.streams += 1
        try:
            yield
        finally:
            with self.changed:
                self.streams -= 1

    @property
    def patience(self) -> float:
        """How long a live stream's chunk should wait for others."""
        return GATHERING_SECONDS if self.streams > 1 else 0.0

    def do(self, job: Job) -> list[AssessResponse]:
        job.gate.acquire()
        with self.changed:
            if not self.waiting:
                job.wake(self._lead)
            self.waiting.append(job)
            if job.start_by < self.start_by:
                self.start_by = job.start_by
                if not self.busy:
                    self.changed.notify_all()
        while job.gate.acquire() and job.duty:
            job.duty(job)
        if job.error:
            raise job.error
        if job.grading:  # no other word came, or the batch failed: it then gets its own error
            job.responses += alone(chain([job.grading], job.work), self.grader)
        return job.responses

    def _lead(self, own: Job) -> None:
        jobs, started = self._gather(own), time.thread_time()
        _advance(jobs)
        with self.changed:
            self.busy = False
            self.changed.notify_all()
        spent = time.thread_time() - started
        for job in jobs:
            job.cpu_seconds = spent / len(jobs) - (spent if job is own else 0)
        self._disband(jobs)

    def _gather(self, own: Job) -> list[Job]:
        """Waits for the core and for the round's time. Leaves the next round a leader."""
        with self.changed:
            while self.busy or time.monotonic() < self.start_by:
                self.changed.wait(None if self.busy else self.start_by - time.monotonic())
            ranked = sorted(self.waiting, key=attrgetter("due"))
            files = [job for job in ranked if not job.live and job is not own]
            self.waiting = files[FILES_IN_A_ROUND - (not own.live) :]
            self.start_by = min((job.start_by for job in self.waiting), default=math.inf)
            self.busy = True
            if self.waiting:
                self.waiting[0].wake(self._lead)
            return [job for job in ranked if job not in self.waiting]

    def _disband(self, jobs: list[Job]) -> None:
        """Those who need a grade join the next call, and the first of them makes it."""
        with self.changed:
            for job in jobs:
                if job.grading and _words([*self.asking, job]) <= MAX_BATCH_WORDS:
                    if not self.asking:
                        job.wake(self._grade)
                    self.asking.append(job)
                else:
                    job.wake()

    def _grade(self, own: Job) -> None:
        with self.changed:
            self.changed.wait_for(lambda: not (self.busy or self.waiting), ASKING_SECONDS)
            jobs, self.asking = self.asking, []
        if jobs == [own]:
            own.wake()
            return
        gradings = [job.grading for job in jobs if job.grading]
        batch = GradeBatchRequest(requests=chain(*(grading.requests for grading in gradings)))
        try:
            pairs = zip(batch.requests, self.grader.grade_batch(batch).responses, strict=True)
            # Copies, or each stream would keep the whole batch in memory.
            answers = iter([deepcopy(response) for _, response in pairs])
        except Exception:
            for job in jobs:
                job.wake()
            return
        for grading in gradings:
            grading.responses = list(islice(answers, len(grading.requests)))
        _advance(jobs)
        self._disband(jobs)


def _words(jobs: list[Job]) -> int:
    return sum(len(job.grading.requests) for job in jobs if job.grading)


def _advance(jobs: list[Job]) -> None:
    """Takes the jobs, stage by stage, as far as they can go without a grade."""
    while jobs:
        jobs = [job for job in jobs if job.advance()]
