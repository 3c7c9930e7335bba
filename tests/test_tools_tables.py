"""Tables as people save them, and the files that the tools write."""

import csv
import io
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonograde import InputError
from phonograde.tools.output import check_outputs, write_file, write_table
from phonograde.tools.tables import read_table
from tests.school import save_table

COLUMNS = ["rater", "word", "grade"]
CELLS = st.text("abZé三 ,;|\t\"'1", min_size=1, max_size=6).map(lambda text: f"x{text}x")
ROWS = st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=5)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "t.csv"


def cells(path):
    return [[record.get(name) for name in COLUMNS] for record in read_table(path, COLUMNS)]


@given(
    rows=ROWS,
    order=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    separator=st.sampled_from("\t,;|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["Class 3B, word grades"], []], [["Saved", "today"]]]),
    blank=st.sampled_from([[], [[]], [["", "", "", ""]]]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    path, rows, order, case, separator, ending, quoting, encoding, title, blank
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows(title)
    for row in (list(map(case, COLUMNS)), *rows):
        writer.writerows([[[*row, "remark"][n] for n in order], *blank])
    path.write_bytes(text.getvalue().encode(encoding))
    assert cells(path) == rows


@settings(max_examples=200)
@given(st.one_of(st.binary(max_size=40), st.text('a1,"\n\r\0#', max_size=40).map(str.encode)))
def test_anything_below_a_header_is_read_or_refused_with_its_line(path, body):
    path.write_bytes(b"rater,word,grade\n" + body)
    try:
        assert all(len(row) == 3 for row in cells(path))
    except InputError as error:
        assert str(error).removeprefix(f"{path}:").partition(":")[0].isdecimal()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Marks\n\nrater,word,score\n", ":3: no column named 'grade'"),
        (b"rater,word,grade,Grade\n", ":1: two columns are named 'grade'"),
        (b"rater,word,grade\n\nAna,well,then,2\n", ":3: more cells than the header's 3"),
        (b"rater,word,grade\nAna,rice\n", ":2: the row ends before its 'grade' cell"),
        (b'rater,word,grade\nAna,"rice,2\nBo,rice",1\n', ":2: a cell runs over several lines"),
        ("rater,word,grade\nZoë,rice,2\n".encode("cp1252"), ":2: not UTF-8"),
        (b"PK\x03\x04", "save the sheet as 'CSV UTF-8'"),
    ],
)
def test_a_bad_table_is_refused_with_the_line_and_the_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        cells(path)


def test_joined_tables_may_repeat_the_header(path):
    path.write_text("rater,word,grade\nAna,rice,2\n\ufeffRater,Word,Grade\nBo,rice,3\n", "utf-8")
    assert cells(path) == [["Ana", "rice", "2"], ["Bo", "rice", "3"]]


def test_text_that_looks_like_a_formula_is_written_as_text_and_read_back(path):
    write_table(path, COLUMNS, [["=1+1", "@home", -2]])
    assert path.read_text().splitlines()[1] == "'=1+1,'@home,-2"
    assert cells(path) == [["=1+1", "@home", "-2"]]


def test_a_private_file_stays_private_when_it_is_rewritten(tmp_path):
    (target := tmp_path / "ratings.csv").touch(0o640)
    mode = target.stat().st_mode
    write_file(target, "new")
    assert (target.read_text(), target.stat().st_mode) == ("new", mode)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupted(path, content):
        with path.open("wb") as file:
            file.write(content[:2])
        raise KeyboardInterrupt

    (target := tmp_path / "school.rules").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_file(target, "the new rules")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"school.rules": "old"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("in.csv", "also uses that file"), (".", "is a folder"), ("no/out.csv", "no folder")],
)
def test_an_output_that_would_fail_or_destroy_an_input_is_refused_first(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_outputs([tmp_path / name], [tmp_path / "in.csv"])


def test_a_terminal_gets_a_progress_bar_that_makes_way_for_an_error(tmp_path):
    rows = [("Ana", "a", "rice", 1), ("Bo", "a", "rice", 9), ("Cy", "a", "rice", 1)]
    table = save_table(tmp_path / "r.csv", "rater utterance word grade", rows)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "phonograde", "ratings", table]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        with os.fdopen(ours, "rb", 0) as terminal, suppress(OSError):
            while piece := terminal.read(4096):
                shown += piece
    assert b"Reading the table" in shown
    assert shown.rstrip().endswith(b"r.csv:3: a grade is a whole number from 1 to 4, not '9'")
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back
