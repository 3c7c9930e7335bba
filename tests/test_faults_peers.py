"""Redis, the compiler and the grader fail, and replicas come and go."""

import asyncio
import itertools
import signal

import grpc
import pytest
import redis

from phonograde.audio import read_audio
from phonograde.load.learners import Crowd, Take
from phonograde_common.rpc import Access, open_channel
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from tests.operations import (
    ANSWERED,
    CONFIG,
    MESSAGES,
    Cluster,
    Stream,
    address_of,
    connect,
    eventually,
    logs,
    meanwhile,
    metric,
    unseen_config,
)
from tests.processes import RedisServer
from tests.speech import PROMPT, clip


@pytest.fixture(scope="module")
def store():
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(store):
    with Cluster(store.url, replicas=2) as services:
        yield services


@pytest.fixture
def grades_as_usual(cluster, local):
    """Checks a stream to the first recognizer against the same one in this process."""

    def check(config):
        with connect(cluster.recognizers[0]) as channel:
            assert Stream(channel, config).finish() == list(local.stream(MESSAGES, config))
        return True

    return check


def compiled_ahead(cluster):
    config = unseen_config()
    with connect(cluster.compilers[0]) as channel:
        ErnCompilerStub(channel).Compile(CompileRequest(text=config.text, rules=config.rules))
    return config


def answered(service):
    return metric(service, ANSWERED[service.role])


def test_calls_on_one_channel_reach_every_replica(cluster):
    with open_channel(address_of(cluster.recognizers)) as channel:
        eventually(
            lambda: (
                Stream(channel, unseen_config()).finish()
                and all(answered(service) >= 2 for service in cluster.services)
            )
        )


def test_one_request_id_runs_through_the_logs_of_all_three(cluster):
    with connect(cluster.recognizers[0]) as channel:
        stream = Stream(channel, unseen_config(), [("x-request-id", "lesson-7")])
        stream.finish()
        assert ("x-request-id", "lesson-7") in stream.call.trailing_metadata()
    lines = [line for service in cluster.services for line in logs(service)]
    methods = {line["method"] for line in lines if line.get("request_id") == "lesson-7"}
    assert methods == {"Assess", "Compile", "Summarize"}


def test_without_a_compiler_only_unseen_prompts_fail(cluster, grades_as_usual):
    used, lesson = unseen_config(), compiled_ahead(cluster)
    grades_as_usual(used)
    for compiler in cluster.compilers:
        compiler.process.kill()
        compiler.process.wait()
    try:
        grades_as_usual(used)
        grades_as_usual(lesson)
        with connect(cluster.recognizers[0]) as channel:
            call = Stream(channel, unseen_config()).call
            assert (call.code(), call.details()[:12]) == (
                grpc.StatusCode.UNAVAILABLE,
                "the compiler",
            )
    finally:
        for number in range(2):
            cluster.replace(cluster.compilers, number)
    grades_as_usual(unseen_config())


def test_graders_killed_mid_stream_are_replaced_without_losing_a_word(cluster, local):
    with connect(cluster.recognizers[0]) as channel:
        stream = Stream(channel).begin()
        for grader in cluster.graders:
            grader.process.kill()
        stream.send()
        for number in range(2):
            cluster.replace(cluster.graders, number)
        assert stream.finish() == list(local.stream(MESSAGES, CONFIG))
    assert metric(cluster.recognizers[0], "peer_retries_total{peer=grader}") > 0


def test_a_hung_grader_is_passed_over(cluster, local):
    hung, recognizer = cluster.graders[0], cluster.recognizers[0]
    with connect(recognizer) as channel:
        eventually(lambda: Stream(channel).finish() and all(map(answered, cluster.graders)))
        retries = metric(recognizer, "peer_retries_total{peer=grader}")
        stream = Stream(channel).begin()
        hung.process.send_signal(signal.SIGSTOP)
        try:
            assert stream.hang_up() == list(local.stream(MESSAGES[:20], CONFIG))
        finally:
            hung.process.send_signal(signal.SIGCONT)
    assert metric(recognizer, "peer_retries_total{peer=grader}") > retries


def test_a_rolling_restart_under_load_fails_no_stream(cluster):
    """The crowd never retries, so the servers alone must see to this."""
    takes = [Take.of(MESSAGES, PROMPT), Take.of(read_audio(clip("word")), "sheep")]

    def read(stop):
        crowd = Crowd(address_of(cluster.recognizers), Access(), streams=8)
        lesson = itertools.takewhile(lambda _: not stop.is_set(), itertools.cycle(takes))
        return asyncio.run(crowd.read(lesson))

    with meanwhile(read) as tally, connect(cluster.recognizers[0]) as channel:
        eventually(lambda: all(metric(r, "active_streams") for r in cluster.recognizers))
        for replicas, number in itertools.product((cluster.recognizers, cluster.graders), (0, 1)):
            old = replicas[number].process
            old.terminate()
            new = cluster.replace(replicas, number)
            assert old.returncode == 0
            eventually(lambda new=new: answered(new))
        cluster.compilers[0].process.terminate()
        while cluster.compilers[0].process.poll() is None:
            Stream(channel, unseen_config()).finish()
        cluster.replace(cluster.compilers, 0)
    assert not tally.result().failures
    assert tally.result().statuses.total() > 8


def test_redis_emptied(cluster, store, grades_as_usual):
    config = compiled_ahead(cluster)
    client = redis.Redis.from_url(store.url)
    client.flushall()
    grades_as_usual(config)
    eventually(lambda: grades_as_usual(unseen_config()) and client.dbsize())


def test_redis_with_corrupt_entries(cluster, store, grades_as_usual):
    client = redis.Redis.from_url(store.url)

    def damage_and_grade():
        config = compiled_ahead(cluster)
        for key in client.scan_iter():
            client.setrange(key, 12, b"\xff\x00\xff")
        return grades_as_usual(config)

    corrupt = "redis_failures_total{cause=corrupt}"
    eventually(lambda: damage_and_grade() and metric(cluster.recognizers[0], corrupt))


@pytest.mark.parametrize("fault", [signal.SIGSTOP, signal.SIGKILL], ids=["hung", "down"])
def test_redis_unreachable(cluster, store, grades_as_usual, fault):
    def failures():
        return metric(cluster.recognizers[0], "redis_failures_total{cause=unreachable}")

    before = failures()
    store.process.send_signal(fault)
    try:
        eventually(lambda: grades_as_usual(unseen_config()) and failures() > before)
    finally:
        store.process.send_signal(signal.SIGCONT)
