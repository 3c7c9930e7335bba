import numpy as np
import pytest

from phonograde import AssessConfig, InputError
from phonograde_common.cache import Shared
from phonograde_common.errors import MismatchError
from phonograde_grader import equation, formulas
from phonograde_grader.equation import Equation
from phonograde_grader.formulas import Formula
from phonograde_grader.grader import Grader, grade_of
from phonograde_grader.syllables import syllable_starts
from phonograde_protos.v1.assessment_pb2 import Hypothesis, WordHypotheses
from phonograde_protos.v1.grader_pb2 import GradeRequest
from tests.speech import PROMPT, SAMPLE, samples

PAPER = Equation(
    1.38, {"ae -> ax / # _ k": 0.74, "k -> 0 / ae _ s": 0.44, "s -> sh / eh _ #": 0.07}
)
ACCESS = WordHypotheses(
    text="access",
    nbest=[
        Hypothesis(probability=0.64, rules=list(PAPER.scores)[:2]),
        Hypothesis(probability=0.36, rules=list(PAPER.scores)),
    ],
)


@pytest.fixture(scope="module")
def heard(local):
    """The recognizer's final hypotheses for the sample, with their evidence."""
    responses = local.stream_file(SAMPLE, AssessConfig(text=PROMPT, hypotheses_only=True))
    return list(
        {r.hypothesis.index: r.hypothesis for r in responses if r.hypothesis.is_final}.values()
    )


def test_the_papers_worked_example():
    word = (
        Grader(trained={"paper": Formula(PAPER)})
        .grade(GradeRequest(grader="paper", word=ACCESS))
        .word
    )
    assert (word.gradation, word.grade) == (pytest.approx(2.59, abs=0.005), 3)


def test_least_squares_recovers_planted_rule_scores():
    rng = np.random.default_rng(0)
    rows = [dict(zip(PAPER.scores, rng.random(3), strict=True)) for _ in range(5000)]
    targets = [PAPER.offset + sum(PAPER.scores[rule] * row[rule] for rule in row) for row in rows]
    fitted = equation.fit(rows, targets)
    assert fitted.offset == pytest.approx(PAPER.offset, abs=0.01)
    assert {r: fitted.rule_score(r) for r in PAPER.scores} == pytest.approx(PAPER.scores, abs=0.01)


def test_gradations_round_half_up():
    assert [grade_of(value) for value in (0.2, 1.49, 1.5, 2.5, 3.5, 9)] == [1, 1, 2, 3, 4, 4]


def test_any_replica_can_take_the_next_word(local, heard):
    context, gradations = b"", []
    for word in heard:
        response = Grader().grade(GradeRequest(word=word, context=context))
        context = response.context
        gradations.append(response.word.gradation)
    assert gradations == [word.gradation for word in local.assess(SAMPLE, PROMPT).words]


def test_strictness_moves_flags_and_no_grade(local):
    """Noise makes some sounds doubtful."""
    speech = samples(SAMPLE) // 2
    noisy = speech + np.random.default_rng(0).normal(0, speech.std() / 3, len(speech))
    config = AssessConfig(text=PROMPT, hypotheses_only=True)
    responses = local.stream([noisy.astype("<i2").tobytes()], config)
    heard = [r.hypothesis for r in responses if r.hypothesis.is_final]
    lenient, strict = (
        [Grader().grade(GradeRequest(word=word, strictness=level)).word for word in heard]
        for level in (0, 1)
    )
    assert [word.gradation for word in lenient] == [word.gradation for word in strict]
    few, many = (sum(p.mispronounced for w in ws for p in w.phones) for ws in (lenient, strict))
    assert few < many


def test_evidence_from_another_model_is_refused(heard):
    request = GradeRequest(word=heard[0])
    request.word.evidence.model = "acoustic@other"
    with pytest.raises(MismatchError, match="same release"):
        Grader().grade(request)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"word": ACCESS}, "needs the recognizer's evidence"),
        ({"grader": "rules"}, "probabilities sum to 1"),
        ({"grader": "nobody", "word": ACCESS}, "no grader named 'nobody'"),
        ({"strictness": 2, "word": ACCESS}, "strictness must be from 0 to 1"),
    ],
)
def test_bad_requests(fields, message):
    with pytest.raises(InputError, match=message):
        Grader().grade(GradeRequest(**fields))


def test_a_retrained_grader_reaches_other_replicas(redis_server, monkeypatch):
    monkeypatch.setattr(formulas, "REFRESH_SECONDS", 0)
    shared = Shared(redis_server.url)
    replica = formulas.Formulas({}, shared)
    for formula in (Formula(PAPER), Formula(PAPER, default_weight=0.5)):
        formulas.Formulas({"retrained": formula}, shared)
        assert replica.get("retrained") == formula


def test_a_grader_file_of_format_1_opens():
    stored = b'{"format": 1, "default_weight": 0.5, "offset": 0.25, "scores": {"deletion": 0.75}}'
    formula = formulas.load(stored, "school.json")
    assert formula == Formula(Equation(0.25, {"deletion": 0.75}), 0.5)
    assert formulas.load(formula.dump(), "again.json") == formula


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b'{"format": 2}'])
def test_a_damaged_or_newer_grader_file_is_named(content):
    with pytest.raises(InputError, match=r"^school\.json: "):
        formulas.load(content, "school.json")


@pytest.mark.parametrize(
    ("phones", "starts"),
    [("K AE1 T", (0,)), ("EH1 K S T R AH0", (0, 2)), ("S IH1 NG ER0", (0, 3)), ("SH", (0,))],
)
def test_syllables_open_with_the_longest_english_cluster(phones, starts):
    assert syllable_starts(tuple(phones.split())) == starts
