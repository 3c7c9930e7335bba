"""The Python clients, against real servers."""

import asyncio
import copy
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from phonograde import AssessConfig, AsyncClient, Client, InputError, UnavailableError
from phonograde.replay import Replay
from tests.operations import MESSAGES, PATIENCE
from tests.processes import Service, free_port
from tests.speech import PROMPT, SAMPLE


def by_sync(address, pcm, prompt=PROMPT, **options):
    with Client(address, **options) as client:
        yield from client.stream(pcm, prompt)


def by_async(address, pcm, prompt=PROMPT, **options):
    async def responses():
        async with AsyncClient(address, **options) as client:
            async for response in client.stream(pcm, prompt):
                yield response

    async def following(stream):
        return await anext(stream, None)

    with asyncio.Runner() as runner:
        stream = responses()
        while response := runner.run(following(stream)):
            yield response


either_client = pytest.mark.parametrize("stream", [by_sync, by_async])


@pytest.fixture(scope="module")
def expected(local):
    return list(local.stream_file(SAMPLE, PROMPT))


def test_a_file_is_given_by_name_or_open(remote, expected):
    for audio in (SAMPLE, str(SAMPLE), io.BytesIO(SAMPLE.read_bytes())):
        assert remote.assess(audio, PROMPT) == expected[-1].result


def test_a_file_keeps_its_own_sample_rate(remote, expected):
    config = AssessConfig(text=PROMPT, sample_rate=48_000)
    assert remote.assess(SAMPLE, config) == expected[-1].result
    assert config.sample_rate == 48_000


@either_client
def test_pieces_may_be_empty_or_larger_than_a_grpc_message(stream, server, expected):
    pcm = b"".join(MESSAGES)
    assert list(stream(server.address, [b"", pcm[:7], b"", pcm[7:]])) == expected
    config = AssessConfig(text=PROMPT, sample_rate=48_000, encoding="ENCODING_F32")
    *_, last = stream(server.address, [bytes(22 * 48_000 * 4)], config)
    assert last.result.audio_seconds == 22


def test_async_streams_share_a_client(server, expected):
    async def spoken():
        for message in MESSAGES:
            yield message

    async def both():
        async with AsyncClient(server.address) as client:
            file = asyncio.create_task(client.assess(SAMPLE, PROMPT))
            return [response async for response in client.stream(spoken(), PROMPT)], await file

    assert asyncio.run(both()) == (expected, expected[-1].result)


@either_client
def test_errors_are_the_callers_own_or_phonogrades(stream, server):
    def unplugged():
        yield from MESSAGES[:3]
        raise LookupError("unplugged")

    with pytest.raises(LookupError, match="unplugged"):
        list(stream(server.address, unplugged()))
    with pytest.raises(InputError, match="no words"):
        list(stream(server.address, MESSAGES, "?!"))
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(UnavailableError, match=address):
        list(stream(address, MESSAGES))


def test_a_killed_recognizer_is_replaced_and_no_response_is_lost_or_repeated(expected):
    killed = threading.Event()
    graded = threading.Semaphore(0)

    def speech():
        yield from MESSAGES[:20]
        killed.wait(PATIENCE)
        yield from MESSAGES[20:]

    def learner(stream, **options):
        responses = []
        for response in stream(first.address, speech(), **options):
            if response.word.grade and not any(earlier.word.grade for earlier in responses):
                graded.release()
            responses.append(response)
        return responses

    with Service("--workers", 1) as first, ThreadPoolExecutor(4) as threads:
        patient = [threads.submit(learner, each, retry_seconds=180) for each in (by_sync, by_async)]
        hopeless = [
            threads.submit(learner, by_sync, retry_seconds=0),
            threads.submit(learner, by_async, retry_seconds=180, retry_bytes=10_000),
        ]
        assert all(graded.acquire(timeout=PATIENCE) for _ in range(4))
        first.process.kill()
        first.process.wait()
        killed.set()
        for take in hopeless:
            assert isinstance(take.exception(PATIENCE), UnavailableError)
        with Service("--workers", 1, port=first.port):
            assert [take.result(PATIENCE) for take in patient] == [expected, expected]


def test_a_replica_that_rounds_differently_repeats_nothing(expected):
    rounded = copy.deepcopy(expected)
    for response in rounded:
        for hypothesis in (*response.hypothesis.nbest, *response.word.nbest):
            hypothesis.probability *= 1 - 1e-15
    assert rounded != expected
    for lost_at in range(len(expected)):
        replay = Replay(PATIENCE)
        assert all(map(replay.is_new, expected[:lost_at]))
        replay.worth_retrying(grpc.StatusCode.UNAVAILABLE)
        assert list(filter(replay.is_new, rounded)) == rounded[lost_at:]


def test_a_full_server_is_tried_again_only_after_a_loss(expected):
    assert not Replay(PATIENCE).worth_retrying(grpc.StatusCode.RESOURCE_EXHAUSTED)
    replay = Replay(PATIENCE)
    assert replay.is_new(expected[0])
    assert replay.worth_retrying(grpc.StatusCode.UNAVAILABLE)
    assert replay.worth_retrying(grpc.StatusCode.RESOURCE_EXHAUSTED)
    assert not replay.worth_retrying(grpc.StatusCode.INVALID_ARGUMENT)
