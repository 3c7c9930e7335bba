"""Speech in, grades out, through all three services."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from phonograde import AssessConfig, InputError, RulePack
from phonograde_common.rpc import calling, open_channel
from phonograde_protos.v1.assessment_pb2 import STATUS_OK
from phonograde_protos.v1.recognizer_pb2 import AssessRequest
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub
from tests.speech import PROMPT, SAMPLE, WIND, clip, samples


def test_the_samples_errors_are_found_and_named(local):
    result = local.assess(SAMPLE, PROMPT)
    assert result.status == STATUS_OK
    wrong = {
        (word.text, phone.expected, phone.heard)
        for word in result.words
        for phone in word.phones
        if phone.mispronounced
    }
    assert wrong == {("three", "TH", "F"), ("rice", "R", "L")}
    assert [word.text for word in result.words if word.grade > 1] == ["three", "rice"]
    assert {remark.message for remark in result.feedback} == {
        "three: you said /f/ for /θ/",
        "rice: you said /l/ for /r/",
    }
    assert result.feedback[0].severity >= result.feedback[1].severity
    assert all(remark.tip for remark in result.feedback)


@pytest.mark.xfail(reason="the acoustic model hears this voice's /θ/ as /f/")
def test_a_right_three_is_accepted(local):
    assert local.assess(clip("right"), PROMPT).words[1].grade == 1


def test_the_same_voice_reading_it_right_scores_higher(local):
    right, wrong = local.assess(clip("right"), PROMPT), local.assess(SAMPLE, PROMPT)
    assert (right.words[4].grade, wrong.words[4].grade) == (1, 3)  # rice, and lice
    assert right.scores.accuracy > wrong.scores.accuracy


def test_a_result_is_consistent(local):
    result = local.assess(SAMPLE, AssessConfig(text=PROMPT, nbest=3))
    times = [t for word in result.words for p in word.phones for t in (p.start, p.end)]
    assert times == sorted(times)
    assert 0 <= times[0] < times[-1] <= result.audio_seconds
    for word in result.words:
        assert PROMPT[word.text_start : word.text_end].lower() == word.text.lower()
        shares = [hypothesis.probability for hypothesis in word.nbest]
        assert (len(shares), sum(shares)) == (3, pytest.approx(1))
        assert shares == sorted(shares, reverse=True)
    assert [syllable.stress_heard for syllable in result.words[-1].syllables] == [True, False]
    assert all((result.versions.model, result.versions.rules, result.versions.grader))


def test_hypotheses_and_grades_come_while_the_learner_speaks(local):
    *live, last = local.stream_file(clip("wind1"), WIND[0])
    assert any(r.HasField("hypothesis") and not r.hypothesis.is_final for r in live)
    graded = {r.word.index: r for r in live if r.HasField("word")}
    assert [r.word for r in graded.values()] == list(last.result.words)
    assert all(r.audio_seconds - r.word.end < 0.9 for r in graded.values())


@pytest.mark.parametrize("grader", ["default", "rules"])
def test_the_rule_pack_changes_the_nbest_and_the_grades(local, grader):
    bare, likely = (
        local.assess(SAMPLE, AssessConfig(text=PROMPT, grader=grader, rules=RulePack(text=text)))
        for text in ("", "th -> f : 1\nr -> l : 1")
    )
    assert [w.nbest for w in bare.words] != [w.nbest for w in likely.words]
    assert [w.gradation for w in bare.words] != [w.gradation for w in likely.words]
    assert bare.versions.rules != likely.versions.rules


@pytest.mark.parametrize("rate", [16_000, 17_000])
def test_responses_ignore_cuts_company_and_transport(local, remote, rate):
    audio, config = samples(SAMPLE).tobytes(), AssessConfig(text=PROMPT, sample_rate=rate)
    wanted = list(local.stream([audio], config))

    def cut_at_random(seed):
        cuts = sorted(np.random.default_rng(seed).integers(len(audio), size=10 * seed).tolist())
        pieces = [audio[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        return list((remote if seed % 2 else local).stream(pieces, config))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(cut_at_random, range(8))) == [wanted] * 8


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (AssessConfig(text=" "), "no words"),
        (AssessConfig(text="hello 世界"), "世界"),
        (AssessConfig(text="a " * 10_001), "20,000"),
        (AssessConfig(text="a", nbest=51), "50 at most"),
        (AssessConfig(text="a", sample_rate=96_000), "8000 to 48000"),
        (AssessConfig(text="a", grader="nobody"), "no grader named"),
        (AssessConfig(text="a", rules=RulePack(l1="klingon")), "no rule pack named"),
        (AssessConfig(text="a", rules=RulePack(text="\nth f", name="x.rules")), "x.rules:2"),
    ],
)
def test_a_bad_config_is_refused_and_other_streams_go_on(local, remote, config, message):
    other = remote.stream_file(SAMPLE, PROMPT)
    next(other)
    for client in (local, remote):
        with pytest.raises(InputError, match=message):
            list(client.stream([b"\0\0"], config))
    assert list(other)[-1].result.status == STATUS_OK


def test_audio_before_the_config_is_refused(server):
    with (
        open_channel(server.address) as channel,
        pytest.raises(InputError, match="first message must be the config"),
        calling(server.address),
    ):
        list(RecognizerStub(channel).Assess(iter([AssessRequest(audio=b"\0\0")])))


def test_decoding_keeps_to_its_callers_thread():
    """A threaded BLAS call would nearly double the CPU, by spinning between chunks."""
    script = (
        "import sys, time, phonograde\n"
        "client = phonograde.Client()\n"
        "for takes in (10, 10):\n"
        "    process, thread = time.process_time(), time.thread_time()\n"
        "    for _ in range(takes): client.assess(*sys.argv[1:])\n"
        "print((time.process_time() - process) / (time.thread_time() - thread))"
    )
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    ratio = subprocess.check_output([sys.executable, "-c", script, SAMPLE, PROMPT], env=plain)
    assert float(ratio) < 1.2
