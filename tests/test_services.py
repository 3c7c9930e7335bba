"""Each service as a client in another language meets it, and streams that share a server."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from phonograde.audio import in_messages
from phonograde.server.beat import CROWD
from phonograde.server.settings import SERVICES
from phonograde_protos.v1.assessment_pb2 import Hypothesis, WordHypotheses
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, ListVariantsRequest, RulePack
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from phonograde_protos.v1.grader_pb2 import GradeBatchRequest, GradeRequest, SummarizeRequest
from phonograde_protos.v1.grader_pb2_grpc import GraderStub
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest
from tests.operations import MESSAGES, Cluster, Stream, connect, eventually, metric
from tests.processes import run
from tests.speech import PROMPT, WIND, clip, samples


@pytest.fixture(scope="module")
def apart():
    """With no Redis, which none of them needs."""
    with Cluster("", replicas=1) as cluster:
        yield {service.role: service for service in cluster.services}


@pytest.mark.parametrize("role", SERVICES)
def test_a_service_is_healthy_and_describes_itself_and_no_other(apart, role):
    own = SERVICES[role]
    with connect(apart[role]) as channel:
        check = HealthStub(channel).Check
        for name in ("", own.full_name):
            assert check(HealthCheckRequest(service=name)).status == HealthCheckResponse.SERVING
        for other in SERVICES.keys() - {role}:
            call = check.future(HealthCheckRequest(service=SERVICES[other].full_name))
            assert call.code() == grpc.StatusCode.NOT_FOUND

        database = ProtoReflectionDescriptorDatabase(channel)
        assert [name for name in database.get_services() if "phonograde" in name] == [own.full_name]
        described = DescriptorPool(database).FindServiceByName(own.full_name)
        assert list(described.methods_by_name) == list(own.methods_by_name)


def test_the_compiler_alone(apart):
    rules = RulePack(text="th -> f / # _")
    with connect(apart["ern-compiler"]) as channel:
        compiler = ErnCompilerStub(channel)
        [ern] = compiler.Compile(CompileRequest(text="three, three!", rules=rules)).erns
        listing = compiler.ListVariants(ListVariantsRequest(word="three", rules=rules))
        refusal = compiler.Compile.future(CompileRequest(text="a", rules=RulePack(text="th ->")))
        assert refusal.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert ern.networks[0].canonical == ["TH", "R", "IY1"]
    assert [variant.phones[0] for variant in listing.variants] == ["TH", "F"]


def test_the_grader_alone_takes_another_recognizers_nbest(apart):
    with connect(apart["ern-compiler"]) as channel:
        variants = ErnCompilerStub(channel).ListVariants(ListVariantsRequest(word="three")).variants

    def gradation(variant):
        nbest = [Hypothesis(phones=variant.phones, rules=variant.rules, probability=1)]
        request = GradeRequest(grader="rules", word=WordHypotheses(text="three", nbest=nbest))
        return GraderStub(channel).Grade(request).word.gradation

    with connect(apart["grader"]) as channel:
        canonical, *mistaken = map(gradation, variants)
        assert GraderStub(channel).Grade.future(GradeRequest()).code().name == "INVALID_ARGUMENT"
    assert 1 <= canonical < max(mistaken) <= 4


def test_the_recognizer_alone_and_then_the_grader_give_what_both_give_together(apart, local):
    def graded():
        return metric(apart["grader"], "calls_total{code=OK,method=Grade}")

    before = graded()
    with connect(apart["recognizer"]) as channel:
        responses = Stream(channel, AssessConfig(text=PROMPT, hypotheses_only=True)).finish()
    assert graded() == before
    finals = {r.hypothesis.index: r.hypothesis for r in responses if r.hypothesis.is_final}

    words, context = [], b""
    with connect(apart["grader"]) as channel:
        for final in finals.values():
            response = GraderStub(channel).Grade(GradeRequest(word=final, context=context))
            words, context = [*words, response.word], response.context
        summary = GraderStub(channel).Summarize(SummarizeRequest(words=words, context=context))
    expected = list(local.stream(MESSAGES, PROMPT))[-1].result
    assert [word.gradation for word in words] == [word.gradation for word in expected.words]
    assert summary.scores == expected.scores


def test_a_batch_is_graded_as_its_words_are_alone_up_to_a_limit(apart):
    requests = [
        GradeRequest(
            grader="rules", word=WordHypotheses(nbest=[Hypothesis(rules=rules, probability=1)])
        )
        for rules in ([], ["th -> f"], ["r -> 0", "th -> s"])
    ]
    with connect(apart["grader"]) as channel:
        grader = GraderStub(channel)
        batch = grader.GradeBatch(GradeBatchRequest(requests=requests))
        assert list(batch.responses) == list(map(grader.Grade, requests))
        for refused in ([*requests, GradeRequest()], requests[:1] * 65):
            call = grader.GradeBatch.future(GradeBatchRequest(requests=refused))
            assert call.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_word_in_a_batch_may_take_the_context_of_the_one_before(apart, local):
    responses = local.stream(MESSAGES, AssessConfig(text=PROMPT, hypotheses_only=True))
    first, second, *_ = (r.hypothesis for r in responses if r.hypothesis.is_final)
    with connect(apart["grader"]) as channel:
        grader = GraderStub(channel)
        before = grader.Grade(GradeRequest(word=first))
        after = grader.Grade(GradeRequest(word=second, context=before.context))
        requests = [GradeRequest(word=word, follows=True) for word in (first, second)]
        requests.append(GradeRequest(word=first))
        batch = grader.GradeBatch(GradeBatchRequest(requests=requests))
        assert list(batch.responses) == [before, after, before]


def test_a_crowd_shares_calls_to_the_grader_and_neither_grades_nor_errors(apart, local):
    configs = [AssessConfig(text=PROMPT, strictness=n / CROWD) for n in range(CROWD + 1)]
    expected = [list(local.stream(MESSAGES, config)) for config in configs]

    def batches(code):
        return metric(apart["grader"], f"calls_total{{code={code},method=GradeBatch}}")

    def crowd():
        streams = [Stream(channel, config) for config in configs]
        faulty = Stream(channel, AssessConfig(text=PROMPT, strictness=2))
        for _ in MESSAGES:
            for stream in (*streams, faulty):
                stream.send(1)
        assert [stream.finish() for stream in streams] == expected
        assert faulty.call.details() == "strictness must be from 0 to 1"
        return batches("OK") > answered and batches("INVALID_ARGUMENT") > refused

    answered, refused = batches("OK"), batches("INVALID_ARGUMENT")
    with connect(apart["recognizer"]) as channel:
        eventually(crowd)
    assert metric(apart["recognizer"], "peer_retries_total{peer=grader}") == 0


@pytest.mark.parametrize(
    ("rate", "piece", "others"),
    [
        (16_000, 333, 0),
        (16_000, 3200, 0),
        (17_000, 501, 0),
        (16_000, 3200, CROWD),
        (17_000, 501, CROWD),
    ],
)
def test_a_response_waits_for_no_more_audio_than_it_needs(apart, local, rate, piece, others):
    audio, config = b"".join(MESSAGES)[:64_000], AssessConfig(text=PROMPT, sample_rate=rate)
    pieces, sent = [audio[n : n + piece] for n in range(0, len(audio), piece)], []

    def speech():
        for each in pieces:
            sent.append(each)
            yield each
        sent.append(None)

    due = [(len(sent), response) for response in local.stream(speech(), config)]
    with connect(apart["recognizer"]) as channel:
        crowd = [Stream(channel) for _ in range(others)]
        assert all(other.call.initial_metadata() for other in crowd)
        stream, done = Stream(channel, config), 0
        stream.unsent = iter(pieces)
        for needed, response in due:
            if needed <= len(pieces):
                stream.send(needed - done, pause=0.001)
                assert next(stream.call) == response
                done = needed
        assert done
        stream.requests.put(AssessRequest(config=config))
        assert "one config" in stream.call.details()


def test_the_same_audio_gets_the_same_responses_whoever_else_is_streaming(remote, local):
    """Loud and faint streams together would show any scale that they shared."""
    readings = [
        (list(in_messages([(samples(clip(f"wind{number}")) // divisor).tobytes()])), text)
        for number, text in enumerate(WIND, 1)
        for divisor in (1, 30)
    ]
    readings += [(MESSAGES, PROMPT), ([bytes(64_000)], PROMPT)]
    alone = [list(local.stream(*reading)) for reading in readings]
    with ThreadPoolExecutor(2 * len(readings)) as threads:
        together = threads.map(lambda reading: list(remote.stream(*reading)), 2 * readings)
        assert list(together) == 2 * alone


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--only recognizer --grader 127.0.0.1:1", "--compiler"),
        ("--recognizer 127.0.0.1:1", "--only gateway"),
        ("--only grader --http-port 0", "nothing to serve"),
        ("--only grader --grader-file absent.json", "absent.json"),
    ],
)
def test_options_that_do_not_fit_are_refused_in_one_line(options, advice):
    done = run("serve", "--port", 0, *options.split(), timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and advice in line
