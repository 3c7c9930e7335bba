"""A server that answers live learners late admits fewer of them."""

import os
import signal
import threading
import time

import grpc
import pytest

from phonograde.server.slots import Slots
from tests.operations import MESSAGES, Stream, connect, eventually, metric, workers
from tests.processes import Service


def answer(slots, count, over, delay, live=True):
    """Results spread over some seconds."""
    for n in range(count):
        now = over * n / count
        slots.answered(live, now - delay, now)


@pytest.mark.parametrize(
    ("over", "delay", "live", "capacity"),
    [(10, 0.1, True, 100), (10, 2, True, 80), (10, 2, False, 100), (0.2, 2, True, 98)],
    ids=["on time", "late", "files", "after one stall"],
)
def test_only_lasting_lateness_closes_many_slots(over, delay, live, capacity):
    slots = Slots(100)
    answer(slots, 200, over, delay, live)
    assert slots.capacity == capacity


def test_slots_open_again():
    slots = Slots(100)
    answer(slots, 200, over=10, delay=2)
    answer(slots, 400, over=20, delay=0.05)
    assert slots.capacity == 100


def test_a_slow_server_refuses_sooner():
    with Service("--workers", 1, "--max-streams", 10) as service, connect(service) as channel:
        [worker] = workers(service)

        def capacity_after_a_late_result():
            stream = Stream(channel)
            stream.call.initial_metadata()
            os.kill(worker, signal.SIGSTOP)
            stream.send(1)
            time.sleep(0.1)
            threading.Timer(0.3, os.kill, (worker, signal.SIGCONT)).start()
            assert stream.hang_up()
            return metric(service, "stream_capacity")

        eventually(lambda: capacity_after_a_late_result() == 8)
        admitted = [Stream(channel).begin() for _ in range(8)]
        assert Stream(channel).call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert all(stream.hang_up() for stream in admitted)


def test_a_recording_sent_after_a_pause_closes_no_slot():
    """It takes as long to arrive as live audio would, but is decoded at a file's priority."""
    with Service("--workers", 1, "--max-streams", 50) as service, connect(service) as channel:
        [worker] = workers(service)
        stream = Stream(channel)
        time.sleep(len(MESSAGES) / 10)
        os.kill(worker, signal.SIGSTOP)
        threading.Timer(0.5, os.kill, (worker, signal.SIGCONT)).start()
        assert stream.finish()[-1].result.words
        eventually(lambda: metric(service, "active_streams") == 0)
        assert metric(service, "stream_capacity") == 50
