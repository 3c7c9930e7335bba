"""Clients that misbehave, and more clients than there is room for."""

import asyncio
import itertools
import signal
import subprocess
import sys
import time

import grpc
import pytest

from phonograde import AsyncClient, BusyError, InputError
from phonograde.load.learners import ASSESS, Crowd, Take
from phonograde_common.rpc import MAX_REQUEST_BYTES, OPEN
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub
from tests.operations import CONFIG, MESSAGES, Stream, connect, eventually, metric
from tests.processes import Service
from tests.speech import PROMPT

CAPACITY = 3
SPEECH = AssessRequest(audio=b"".join(MESSAGES))


@pytest.fixture(scope="module")
def expected(local):
    return list(local.stream(MESSAGES, CONFIG))


@pytest.fixture(scope="module")
def small():
    with Service("--workers", 2, "--max-streams", CAPACITY, "--idle-seconds", 600) as service:
        yield service


@pytest.fixture(scope="module")
def impatient():
    with Service("--workers", 1, "--idle-seconds", 2) as service:
        yield service


def active(service):
    return metric(service, "active_streams")


def flood(channel, config=CONFIG):
    requests = itertools.chain([AssessRequest(config=config)], itertools.repeat(SPEECH))
    return RecognizerStub(channel).Assess(requests)


def test_capacity_is_counted_over_all_workers_and_connections(small, expected):
    channels = [connect(small) for _ in range(CAPACITY + 1)]
    admitted = [Stream(channel).begin() for channel in channels[:CAPACITY]]
    for channel in channels:
        assert Stream(channel).call.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert metric(small, "refused_streams_total") == len(channels)
    assert active(small) == metric(small, "stream_capacity") == CAPACITY

    assert admitted[0].finish() == expected
    assert Stream(channels[-1]).finish() == expected
    assert all(stream.finish() == expected for stream in admitted[1:])


def test_the_load_generator_reports_every_refusal_as_one(small):
    with connect(small) as channel:
        admitted = [Stream(channel).begin() for _ in range(CAPACITY)]
        crowd = Crowd(small.address, OPEN, streams=50, live=False)
        tally = asyncio.run(crowd.read(itertools.repeat(Take.of(MESSAGES, PROMPT), 200)))
        assert tally.failures == {"RESOURCE_EXHAUSTED": 200}
        assert all(stream.hang_up() for stream in admitted)


@pytest.mark.parametrize(
    ("others", "config", "error", "code"),
    [
        (CAPACITY, CONFIG, BusyError, "RESOURCE_EXHAUSTED"),
        (0, AssessConfig(text="?"), InputError, "INVALID_ARGUMENT"),
        (0, AssessConfig(text=PROMPT, strictness=2), InputError, "INVALID_ARGUMENT"),
    ],
    ids=["at the start", "after the config", "at the first word"],
)
def test_an_error_that_meets_a_write_keeps_its_status(small, others, config, error, code):
    async def speech():
        while True:
            yield SPEECH.audio

    async def refusals():
        async with AsyncClient(small.address) as client:
            for _ in range(100):
                with pytest.raises(error):
                    [response async for response in client.stream(speech(), config)]

    calls = f"calls_total{{code={code},method=Assess}}"
    with connect(small) as channel:
        admitted, before = [Stream(channel).begin() for _ in range(others)], metric(small, calls)
        asyncio.run(refusals())
        assert metric(small, calls) == before + 100
        assert all(stream.hang_up() for stream in admitted)


def test_a_learner_is_served_beside_floods(small, expected):
    with connect(small) as channel:
        floods = [flood(channel) for _ in range(CAPACITY - 1)]
        assert all(map(next, floods))
        assert Stream(channel).finish() == expected
        assert all(call.is_active() for call in floods)
    eventually(lambda: active(small) == 0)


def test_a_killed_client_frees_its_slot_and_leaves_no_result(small):
    script = (
        "import sys, time, phonograde\n"
        "def audio(): yield bytes(32000); time.sleep(600)\n"
        "list(phonograde.Client(sys.argv[1]).stream(audio(), 'hello'))"
    )
    with subprocess.Popen([sys.executable, "-c", script, small.address]) as client:
        try:
            eventually(lambda: active(small) == 1)
        finally:
            client.send_signal(signal.SIGKILL)
    eventually(lambda: active(small) == 0)
    assert metric(small, "results_total{status=no_speech}") == 0


@pytest.mark.parametrize(
    ("message", "code"),
    [(b"\xff\xff\xff", "INVALID_ARGUMENT"), (bytes(MAX_REQUEST_BYTES + 1), "RESOURCE_EXHAUSTED")],
    ids=["garbage", "huge"],
)
def test_a_bad_message_ends_only_its_own_stream(small, expected, message, code):
    with connect(small) as channel:
        bystander = Stream(channel).begin()
        opening = AssessRequest(config=CONFIG).SerializeToString()
        assert channel.stream_stream(ASSESS)(iter([opening, message])).code().name == code
        assert bystander.finish() == expected
    eventually(lambda: active(small) == 0)


def test_idle_slow_and_deaf_clients_lose_their_slots(impatient):
    def trickle():
        yield AssessRequest(config=CONFIG)
        while True:
            yield AssessRequest(audio=bytes(2))
            time.sleep(0.1)

    with connect(impatient) as channel:
        idle, slow = Stream(channel).call, RecognizerStub(channel).Assess(trickle())
        deaf = flood(channel, AssessConfig(text=PROMPT * 20, nbest=50, hypotheses_only=True))
        for call in (idle, slow):
            assert call.code() == grpc.StatusCode.INVALID_ARGUMENT
            assert "slower than real time" in call.details()
        eventually(lambda: metric(impatient, "stalled_streams_total{cause=reading}") == 1)
        assert metric(impatient, "stalled_streams_total{cause=sending}") == 2
        assert active(impatient) == 0
        with pytest.raises(grpc.RpcError):
            list(deaf)


def test_a_reading_may_last_longer_than_the_idle_limit(impatient, expected):
    with connect(impatient) as channel:
        stream = Stream(channel)
        stream.send(pause=0.1)
        assert stream.finish() == expected
