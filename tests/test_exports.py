"""TextGrids and CSV files, read back."""

import csv

import pytest
from praatio.textgrid import openTextgrid

from phonograde import InputError, Result
from phonograde.exports import write_csv, write_textgrid


def graded():
    """A word with a dropped and an added sound, an extra that overlaps it, and an omission."""
    phones = [
        {"expected": "TH", "heard": "F", "start": 0.5, "end": 0.6},
        {"expected": "R", "heard": "-", "start": 0.6, "end": 0.6},
        {"expected": "IY1", "heard": "IY1", "start": 0.6, "end": 0.9},
    ]
    three = {"text": "three", "reading": "READING_READ", "start": 0.5, "end": 0.9, "grade": 3}
    return Result(
        status="STATUS_OK",
        audio_seconds=2,
        scores={"total": 40, "accuracy": 80, "completeness": 50},
        words=[
            three | {"phones": phones, "insertions": [{"index": 3, "heard": "S"}]},
            {"text": "cats", "reading": "READING_OMITTED"},
        ],
        extras=[{"start": 1, "end": 1.5, "text": 'a "café"'}, {"start": 1.4, "end": 1.8}],
        feedback=[{"message": "three: you said /f/ for /θ/"}],
    )


def tiers(path, result):
    write_textgrid(path, result)
    grid = openTextgrid(str(path), includeEmptyIntervals=False)
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def table(path, results):
    write_csv(path, results)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_textgrid_has_the_words_the_phones_and_what_was_heard(tmp_path):
    assert tiers(tmp_path / "a.TextGrid", graded()) == {
        "words": [(0.5, 0.9, "three")],
        "grades": [(0.5, 0.9, "3")],
        "phones": [(0.5, 0.6, "TH"), (0.6, 0.9, "IY1")],
        "heard": [(0.5, 0.6, "F"), (0.6, 0.9, "IY1")],
        "extras": [(1, 1.5, 'a "café"'), (1.5, 1.8, "extra")],
        "insertions": [(0.9, "S")],
    }


def test_an_ungraded_take_has_the_same_tiers_and_they_are_empty(tmp_path):
    path = tmp_path / "a.TextGrid"
    names = tiers(path, graded())
    assert tiers(path, Result(status="STATUS_NO_SPEECH")) == {name: [] for name in names}


def test_a_row_has_the_scores_and_what_to_fix(tmp_path):
    refused = Result(status="STATUS_NO_SPEECH", message="nothing was heard")
    good, bad = table(tmp_path / "a.csv", [('陳, "A"\nB', graded()), (2, refused)])
    assert (good["id"], good["status"], float(good["total"])) == ('陳, "A"\nB', "ok", 40)
    assert (good["to_fix"], good["omitted"]) == ("three (3)", "cats")
    assert good["feedback"] == "three: you said /f/ for /θ/"
    assert (bad["status"], bad["total"], bad["message"]) == ("no_speech", "", "nothing was heard")


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1+1", "\r=1+1", " =1+1"])
def test_no_cell_runs_as_a_formula(tmp_path, text):
    [row] = table(tmp_path / "a.csv", [(text, Result(status="STATUS_ERROR", message=text))])
    assert row["id"] == row["message"] == f"'{text.strip()}"


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        write_textgrid(tmp_path / "nowhere/a.TextGrid", graded())
