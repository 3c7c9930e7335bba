"""`train` and `evaluate`: on results with planted rule scores, then on recordings."""

import json
import random
import re
from base64 import b64decode

import numpy as np
import pytest

from phonograde import Result, Word, as_dict
from phonograde.local import read_graders
from phonograde.tools.agreement import pcc
from phonograde.tools.detection import Outcome, as_heard, judge, rates
from phonograde.tools.fitting import Example, agreement_with, cross_validated
from phonograde_common.cache import Shared
from phonograde_grader.grader import Grader
from phonograde_protos.v1.assessment_pb2 import READING_READ, STATUS_NO_SPEECH, STATUS_OK
from phonograde_protos.v1.grader_pb2 import GradeRequest, SummarizeRequest
from tests.school import refusal, run, run_json, save_lines, save_table
from tests.speech import WIND, clip

VERSIONS = {"model": "acoustic@1", "rules": "default@2", "grader": "default@3+head@4"}
# A word, its phones, what learners say for the first, that error's rule, and the teachers' grade.
ERRORS = [
    ("three", "TH R IY", "F", "th -> f / # _ r", 2),
    ("rice", "R AY S", "L", "r -> l / # _ ay", 4),
    ("zoo", "Z UW", "S", "z -> s / # _ uw", 3),
]
PROMPT = "three rice zoo"
RATINGS = "rater utterance word grade"


def graded_word(text, canonical, first, rule, wrong):
    """The default grader hears each error, and takes them all to be of one severity."""
    expected, start = canonical.split(), PROMPT.index(text)
    said = [first, *expected[1:]] if wrong else expected
    return Word(
        text=text,
        text_start=start,
        text_end=start + len(text),
        reading=READING_READ,
        gradation=2.0 if wrong else 1.0,
        nbest=[{"phones": said, "probability": 1, "rules": [rule] * wrong}],
        phones=[
            {"expected": a, "heard": b, "mispronounced": a != b, "score": 90 if a == b else 10}
            for a, b in zip(expected, said, strict=True)
        ],
    )


@pytest.fixture
def school(tmp_path, monkeypatch):
    """Ten speakers' files, in the current folder. Returns the number of errors."""
    monkeypatch.chdir(tmp_path)
    rng, takes, results, ratings, phones = random.Random(3), [], [], [], []
    for n in range(300):
        name, words = f"{n:05}", []
        speaker = {"speaker": n % 10, "age": 9 if n % 10 < 5 else 30}
        takes.append({"id": name, "audio": "none.wav", "text": PROMPT} | speaker)
        for text, canonical, first, rule, grade in ERRORS:
            words.append(graded_word(text, canonical, first, rule, wrong := rng.random() < 0.5))
            # A spreadsheet has dropped the ids' leading zeros.
            ratings += [(teacher, n, text, grade if wrong else 1) for teacher in ("Ana", "Bo")]
            ratings.append(("Careless", n, text, rng.randint(1, 4)))
            phones.append((name, text, canonical, " ".join(words[-1].nbest[0].phones)))
        result = Result(status=STATUS_OK, words=words, versions=VERSIONS)
        results.append({"id": name} | as_dict(result))
    save_lines(tmp_path / "takes.jsonl", takes)
    save_lines(tmp_path / "results.jsonl", results)
    save_table(tmp_path / "ratings.csv", RATINGS, ratings)
    save_table(tmp_path / "phones.tsv", "utterance word canonical transcribed", phones)
    return sum(canonical != said for *_, canonical, said in phones)


RATED = "takes.jsonl", "--ratings", "ratings.csv"
DECODED = *RATED, "--results", "results.jsonl"


def outcomes(*three):
    return [judgement.outcome for judgement in judge(*(tuple(text.split()) for text in three))]


def test_table_3_of_the_capt_paper():
    found = outcomes("N AO R TH", "L AO TH", "N AA TH")
    assert found == [
        Outcome.FALSE_ACCEPTANCE,
        Outcome.FALSE_REJECTION,
        Outcome.DIAGNOSED,
        Outcome.TRUE_ACCEPTANCE,
    ]
    figures = rates(np.bincount(found, minlength=len(Outcome)))
    assert figures == {"far": 0.5, "frr": 0.5, "diagnostic_accuracy": 1}


@pytest.mark.parametrize(
    ("gold", "system", "last"),
    [
        ("B IH K", "B IH T", Outcome.MISDIAGNOSED),
        ("B IH K", "B IH ?", Outcome.MISDIAGNOSED),
        ("B IH ?", "B IH K", Outcome.UNNAMED),
        ("B IH G AH", "B IH G AH", Outcome.DIAGNOSED),
        ("B IH G AH", "B IH G", Outcome.FALSE_ACCEPTANCE),
        ("B IH G", "B IH G AH", Outcome.FALSE_REJECTION),
    ],
)
def test_added_unsure_and_unnamed_sounds(gold, system, last):
    assert outcomes("B IH G", gold, system)[-1] == last


def test_another_accepted_pronunciation_is_not_a_rejection():
    phones = [{"expected": "K"}, {"expected": "AA1"}]
    word = Word(phones=phones, insertions=[{"index": 2, "heard": "AH"}])
    assert as_heard(("K", "AA1", "R"), [word])[0] == ("K", "AA1", "R", "AH")


@pytest.mark.usefixtures("school")
@pytest.mark.parametrize(
    "options",
    [DECODED, (*DECODED, "--method", "nbest"), (*RATED, "--transcriptions", "phones.tsv")],
)
def test_each_method_learns_the_teachers_scores_and_the_grader_serves_them(tmp_path, options):
    record = run_json("train", *options, "-o", "school.json")
    assert (record["words"], record["speakers"], record["held_out"]["kappa"]) == (900, 10, 1)
    trained = read_graders([tmp_path / "school.json"])
    assert record["grader"] == f"school@{trained['school'].digest}"
    for *error, grade in ERRORS:
        word, formula = graded_word(*error, wrong=True), trained["school"]
        gradation = formula.equation.gradation(word.nbest) + formula.default_weight * word.gradation
        assert gradation == pytest.approx(grade, abs=0.05)


@pytest.mark.usefixtures("school")
def test_a_trained_grader_reaches_other_replicas_through_redis(tmp_path, redis_server):
    name = run_json("train", *DECODED, "--method", "nbest", "-o", "academy.json")["grader"]
    Grader(Shared(redis_server.url), read_graders([tmp_path / "academy.json"]))
    replica = Grader(Shared(redis_server.url))
    nbest = graded_word(*ERRORS[1][:4], wrong=True).nbest
    assert replica.grade(GradeRequest(grader="academy", word={"nbest": nbest})).word.grade == 4
    assert replica.summarize(SummarizeRequest(grader="academy")).version.startswith(name)


@pytest.mark.usefixtures("school")
def test_training_warns_when_the_default_grader_is_better(tmp_path, capsys):
    results = list(map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines()))
    for result in results:  # the default hears each error's severity, and the N-best hears nothing
        for word, (*_, grade) in zip(result["words"], ERRORS, strict=True):
            word |= {"gradation": grade if word["nbest"][0]["rules"] else 1, "nbest": []}
    save_lines(tmp_path / "results.jsonl", results)
    run("train", *DECODED, "--method", "nbest", "-o", "school.json")
    assert "The default grader does better" in capsys.readouterr().err


def test_held_out_figures_do_not_reward_learning_a_speaker():
    examples = [Example(f"speaker {n}", 1 + n % 4, {f"t -> d / _ {n}": 1}) for n in range(20)] * 30
    assert agreement_with(examples, cross_validated(examples, adapt=False))["pcc"] <= 0


def test_evaluation_has_intervals_groups_a_yardstick_and_detection(school):
    figures = run_json("evaluate", *DECODED, "--transcriptions", "phones.tsv")
    everyone, children, adults = figures["groups"].values()
    assert figures["versions"] == VERSIONS
    assert (children["grader"]["count"], adults["grader"]["count"]) == (450, 450)
    assert everyone["one_rater"]["kappa"] == {"value": 1, "low": 1, "high": 1}
    table = np.array(everyone["grader"]["confusion"])
    human, ours = np.repeat(np.indices((4, 4)).reshape(2, -1), table.ravel(), axis=1)
    agreement = everyone["grader"]["pcc"]
    assert agreement["value"] == pytest.approx(pcc(human, ours), abs=1e-4)
    assert agreement["low"] < agreement["value"] < agreement["high"] < 0.95
    counts = [everyone["detection"][name] for name in ("ta", "tr", "fa", "fr")]
    assert counts == [300 * 8 - school, school, 0, 0]
    assert everyone["detection"]["diagnostic_accuracy"]["value"] == 1
    assert [rule["raters"] for rule in figures["severe_rules"]] == [4, 3, 2]


@pytest.mark.usefixtures("school")
def test_the_report_is_one_file_with_four_plots_and_names_stay_text(tmp_path):
    manifest = (tmp_path / "takes.jsonl").rename(tmp_path / "<b>3B.jsonl")
    options = "--transcriptions", "phones.tsv", "--html", "report.html"
    assert "Weighted kappa" in run("evaluate", manifest, *DECODED[1:], *options)
    page = (tmp_path / "report.html").read_text()
    sources = re.findall(r'(?:src|href)="([^,"]*),?([^"]*)"', page)
    assert [kind for kind, _ in sources] == ["data:image/svg+xml;base64"] * 4
    assert "r -&gt; l / # _ ay" in b64decode(sources[-1][1]).decode()
    assert "&lt;b&gt;3B" in page
    assert "<b>" not in page


@pytest.mark.usefixtures("school")
def test_refused_takes_are_counted_apart(tmp_path):
    results = list(map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines()))
    results[0] |= as_dict(Result(status=STATUS_NO_SPEECH))
    save_lines(tmp_path / "results.jsonl", results)
    figures = run_json("evaluate", *DECODED)
    assert figures["utterances"] == {"ok": 299, "no_speech": 1}
    assert (figures["words_without_grade"], figures["groups"]["all"]["grader"]["count"]) == (3, 897)


@pytest.mark.usefixtures("school")
@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("ratings.csv", "rice", "lice", "ratings.csv:5: 'lice' is not in the prompt of '00000'"),
        ("results.jsonl", '"00000"', '"other"', "no result for '00000'"),
        ("results.jsonl", "acoustic@1", "acoustic@0", "from another model"),
        ("results.jsonl", "{", "", "results.jsonl:1: not a result"),
        ("takes.jsonl", "three rice zoo", "Oh, three rice zoo", "is for another prompt"),
        ("takes.jsonl", '"00001"', '"00000"', "'00000' is listed twice"),
        ("takes.jsonl", '"age": 9', '"age": "nine"', "'age' must be a number"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(tmp_path, name, old, new, message):
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new, 1))
    assert message in refusal("train", *DECODED, "-o", "school.json")
    assert not (tmp_path / "school.json").exists()


def test_a_grader_trained_on_recordings_is_evaluated_as_it_is_served(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    swaps = {"sun": "fish", "cloak": "bridge", "take": "push"}
    takes, ratings = [], []
    for n, said in enumerate(WIND):
        words = [swaps.get(word, word) for word in said.rstrip(".").split()]
        takes.append({"id": n, "audio": str(clip(f"wind{n + 1}")), "text": " ".join(words)})
        ratings += [("Ana", n, word, 4 if word in swaps.values() else 2) for word in words]
    save_lines(tmp_path / "takes.jsonl", takes)
    save_table(tmp_path / "ratings.csv", RATINGS, ratings)
    record = run_json("train", *RATED, "-o", "strict.json")
    assert record["training"]["kappa"] > record["default"]["kappa"]
    served = run("assess", "--manifest", "takes.jsonl", "--json", "--grader", "strict.json")
    (tmp_path / "results.jsonl").write_text(served)
    regraded = run_json("evaluate", *RATED, "--grader", "strict.json")
    saved = run_json("evaluate", *DECODED)
    assert regraded["versions"] == saved["versions"]
    assert saved["versions"]["grader"].startswith(record["grader"])
    ours, theirs = (figures["groups"]["all"]["grader"]["pcc"] for figures in (regraded, saved))
    assert ours["value"] == pytest.approx(theirs["value"], abs=0.002)
