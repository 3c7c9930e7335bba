"""The front's own metrics, and their sum with the workers'. No label comes from a client."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from prometheus_client import Counter, Gauge, Histogram, Info, Metric

from phonograde_protos.v1.assessment_pb2 import Result, Status

SERVER = Info("phonograde_server", "What this server runs: one service, or all")
CALLS = Counter("phonograde_calls", "Calls ended, by gRPC status", ["method", "code"])
CALL_SECONDS = Histogram(
    "phonograde_call_seconds",
    "Time to answer a call to the compiler or the grader",
    ["method"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
ACTIVE = Gauge("phonograde_active_streams", "Streams in progress")
CAPACITY = Gauge("phonograde_stream_capacity", "The most streams now admitted at once")
REFUSED = Counter("phonograde_refused_streams", "Streams refused at capacity")
STALLED = Counter("phonograde_stalled_streams", "Streams ended for a stalled client", ["cause"])
RESULTS = Counter("phonograde_results", "Results delivered, by status", ["status"])
GRADES = Counter("phonograde_grades", "Words in results, by grade", ["grade"])
WORKERS = Gauge("phonograde_workers", "Worker processes running")
RESTARTS = Counter("phonograde_worker_restarts", "Workers replaced after dying or hanging")
MEMORY = Gauge("phonograde_memory_bytes", "Of the front and the workers; shared pages count once")

# Summed over processes, these would mean nothing. The front's stand for the server.
FRONT_ONLY = {"python_info", "process_start_time_seconds", "process_max_fds"}


class Outcomes:
    """Counts the results that reached a client. A rate would miss a series that began at 1."""

    def __init__(self) -> None:
        self.statuses = {
            status: RESULTS.labels(name.removeprefix("STATUS_").lower())
            for name, status in Status.items()
            if status
        }
        self.grades = [GRADES.labels(grade) for grade in ("omitted", 1, 2, 3, 4)]

    def count(self, result: Result) -> None:
        self.statuses[result.status].inc()
        if result.HasField("scores"):
            for word in result.words:
                self.grades[word.grade].inc()


def proportional_memory(pids: Iterable[int]) -> int:
    kilobytes = 0
    for pid in pids:
        with suppress(OSError):  # it has just ended
            summary = Path(f"/proc/{pid}/smaps_rollup").read_text()
            kilobytes += sum(map(int, re.findall(r"^Pss: +(\d+)", summary, re.MULTILINE)))
    return 1024 * kilobytes


def add(families: Iterable[Metric]) -> list[Metric]:
    """Joins families of one name, summing the samples that have the same labels."""
    sums: dict[tuple[str, str, str], dict[tuple[str, tuple[tuple[str, str], ...]], float]] = {}
    for family in families:
        values = sums.setdefault((family.name, family.documentation, family.type), {})
        for sample in family.samples:
            key = sample.name, tuple(sample.labels.items())
            values[key] = values.get(key, 0.0) + sample.value
    joined = []
    for description, values in sums.items():
        joined.append(Metric(*description))
        for (name, labels), value in values.items():
            joined[-1].add_sample(name, dict(labels), value)
    return joined


class Totals:
    """What the workers last reported. A dead worker's counts stay, so that no counter falls."""

    def __init__(self) -> None:
        self.running: dict[int, list[Metric]] = {}
        self.retired: list[Metric] = []

    def retire(self, pid: int) -> None:
        counts = [family for family in self.running.pop(pid, []) if family.type != "gauge"]
        self.retired = add([*self.retired, *counts])

    def families(self) -> list[Metric]:
        reports = [self.retired, *self.running.values()]
        return [family for report in reports for family in report if family.name not in FRONT_ONLY]
