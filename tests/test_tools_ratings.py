"""Agreement, WorkerRank and `ratings`."""

import math
import random
from statistics import correlation

import pytest

from benchmarks.tools import HABITS, rated
from phonograde.tools.agreement import pcc, weighted_kappa
from phonograde.tools.worker_rank import rank_raters
from tests.school import load_table, refusal, run, run_json, save_lines, save_table

HEADER = "rater utterance word grade"


def five_experts(rng, takes=300):
    """Each word's five grades. Most words are said well, and experts often differ by one."""
    truths = [rng.choices([1, 2, 3, 4], [70, 15, 10, 5], k=6) for _ in range(takes)]
    return [
        [[min(max(round(rng.gauss(truth, 0.6)), 1), 4) for _ in range(5)] for truth in take]
        for take in truths
    ]


def test_pcc_and_kappa_match_their_definitions():
    a, b = [1, 1, 2, 3, 4, 4], [1, 2, 2, 4, 3, 4]
    assert pcc(a, b) == pytest.approx(correlation(a, b))
    by_chance = sum(abs(x - y) for x in a for y in b) / 36
    assert weighted_kappa(a, b) == pytest.approx(1 - (3 / 6) / by_chance)
    assert weighted_kappa(a, a) == 1
    assert weighted_kappa(a, [2] * 6) == 0
    assert math.isnan(pcc(a, [1.1] * 6))


@pytest.mark.parametrize(("bad", "per_word"), [(0, 5), (1, 8), (2, 11), (1, 3), (2, 3)])
def test_random_constant_and_inverted_raters_are_found_among_five_experts(bad, per_word):
    rng = random.Random(1)
    pool = [(kind, n) for kind in HABITS for n in range(5 if kind == "honest" else bad)]
    raters = rank_raters(list(rated(five_experts(rng), pool, per_word, rng)))
    assert [rater.reliable for rater in raters] == [True] * 5 + [False] * 3 * bad
    assert all(rater.name.startswith("honest") for rater in raters[:5])


def test_two_classes_with_no_words_in_common_both_keep_their_teachers():
    words = [grades for take in five_experts(random.Random(2), 40) for grades in take]
    first = [{"Ana": a, "Bo": b, "Cy": c} for a, b, c, _, _ in words]
    second = [{"Di": d, "Ed": e} for *_, d, e in words]
    assert all(rater.reliable and rater.rank for rater in rank_raters(first + second))


def test_a_gradation_is_the_mean_of_the_reliable_ratings(tmp_path):
    grades = [1, 2, 3, 4] * 5
    rows = [
        (rater, f"take {n}", "rice", given)
        for n, grade in enumerate(grades)
        for rater, given in [("Ana", grade), ("Bo", min(grade + 1, 4)), ("Cy", grade), ("Di", 1)]
    ]
    rows += [("Di", "alone", "rice", 1), ("New", "=new", "rice", 3)]
    table, output = save_table(tmp_path / "r.csv", HEADER, rows), tmp_path / "out.csv"
    report = run_json("ratings", table, "-o", output)
    assert [rater["name"] for rater in report["raters"] if not rater["reliable"]] == ["Di"]
    words = {row["utterance"]: (row["gradation"], row["raters"]) for row in load_table(output)}
    assert words["take 0"] == ("1.333", "3")
    assert words["alone"] == ("", "0")
    assert words["'=new"] == ("3.0", "1")
    assert "too few shared words" in run("ratings", table)
    assert run_json("ratings", table, "--min-kappa", -1)["graded"] == 22


def test_names_words_and_grades_may_be_typed_in_several_ways(tmp_path):
    rows = [
        ("Zoë Li", "a", "Café,", "2"),
        ("ZOE\u0308\xa0 LI", "a", "don’t", "3,0"),
        ("Bo", "a", "cafe\u0301", "3.00E+00"),
        ("Ｂｏ", "a", "DON'T", "n/a"),
    ]
    table, output = save_table(tmp_path / "r.csv", HEADER, rows), tmp_path / "out.csv"
    assert len(run_json("ratings", table, "-o", output)["raters"]) == 2
    assert [row["gradation"] for row in load_table(output)] == ["2.5", "3.0"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("Ana", "a", "rice", 5)], ":2: a grade is a whole number from 1 to 4, not '5'"),
        ([("Ana", "a", "rice", 2.5)], ":2: a grade is a whole number"),
        ([("", "a", "rice", 2)], ":2: the rater is missing"),
        ([("Ana", "a", "the", 1), ("Ana", "a", "the", 2), ("Bo", "a", "the", 1)], "'position'"),
        ([], "no ratings"),
        (
            [(r, n, "rice", 1 + (n + k) % 2) for n in range(20) for k, r in enumerate("AB")],
            "no rater is reliable",
        ),
    ],
)
def test_unusable_ratings_are_refused_with_the_cause(tmp_path, rows, message):
    assert message in refusal("ratings", save_table(tmp_path / "r.csv", HEADER, rows))


def test_the_experts_marks_in_a_manifest_are_ratings(tmp_path):
    words = [{"accuracy": [10, 9]}, {"accuracy": [7, 6]}, {"accuracy": [4, 3]}]
    manifest = save_lines(tmp_path / "m.jsonl", [{"audio": "a", "text": "a b c", "words": words}])
    run("ratings", manifest, "-o", tmp_path / "out.csv")
    assert [row["gradation"] for row in load_table(tmp_path / "out.csv")] == ["1.5", "2.5", "3.5"]
