"""`phonograde assess`, run as a user runs it."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from praatio.textgrid import openTextgrid

from phonograde import AssessConfig, RulePack, as_dict
from tests.microphone import speaking, with_devices
from tests.operations import PATIENCE
from tests.processes import COMMAND, free_port, run
from tests.speech import PROMPT, SAMPLE, WIND, clip

WORDS = PROMPT.rstrip(".").split()
# What macOS or Windows lacks.
LINUX_ONLY = "pynini", "vosk", "numba", "onnxruntime", "soxr", "resource", "fcntl"


@pytest.fixture
def assess(server):
    return lambda *args, **options: run("assess", "--server", server.address, *args, **options)


def json_lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def assert_refused(done, reason):
    assert done.returncode != 0 and not done.stdout
    [line] = done.stderr.splitlines()
    assert reason in line


def test_options_give_the_same_result_in_one_process_and_on_a_server(assess, remote):
    config = AssessConfig(text=PROMPT, rules=RulePack(l1="mandarin"), nbest=2, grader="rules")
    expected = [as_dict(remote.assess(SAMPLE, config))]
    args = SAMPLE, "--text", PROMPT, "--json", "--l1", "mandarin", "--nbest", 2, "--grader", "rules"
    assert json_lines(run("assess", *args)) == json_lines(assess(*args)) == expected


def test_events_are_the_streams_messages(assess, remote):
    events = json_lines(assess(SAMPLE, "--text", PROMPT, "--events"))
    assert events == [as_dict(event) for event in remote.stream_file(SAMPLE, PROMPT)]
    assert {key for event in events for key in event} == {
        "audio_seconds", "hypothesis", "word", "result"
    }  # fmt: skip


def test_the_table_survives_a_windows_code_page_and_a_textgrid_is_written(assess, tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = assess(SAMPLE, "--text", PROMPT, "--textgrid", tmp_path / "a.TextGrid", env=env)
    assert [line.split()[0] for line in done.stdout.splitlines()[1:9]] == WORDS
    assert "/θri/" in done.stdout and "total" in done.stdout
    grid = openTextgrid(str(tmp_path / "a.TextGrid"), includeEmptyIntervals=False)
    assert [interval.label for interval in grid.getTier("words")] == WORDS


def test_a_take_that_cannot_be_graded_is_a_result(assess):
    done = assess(SAMPLE, "--text", WIND[1])
    assert done.returncode == 0 and done.stdout.startswith("off prompt: ")


def test_a_manifest_goes_on_past_bad_rows(assess, remote, tmp_path):
    shutil.copy(clip("wind1"), tmp_path / "wind.flac")
    rows = [
        {"id": "=1+1", "audio": "wind.flac", "text": WIND[0]},
        {"id": "missing", "audio": "nowhere.wav", "text": PROMPT},
        {"id": "junk", "audio": "takes.jsonl", "text": PROMPT},
        {"id": "empty", "audio": "wind.flac", "text": ""},
        "not an object",
        {"id": 7, "audio": str(SAMPLE), "text": PROMPT},
    ]
    manifest, table = tmp_path / "takes.jsonl", tmp_path / "takes.csv"
    manifest.write_text("\r\n".join(map(json.dumps, rows)), "utf-8-sig")
    first, *bad, last = json_lines(
        assess("--manifest", manifest, "--json", "--jobs", 3, "--csv", table)
    )
    assert first == {"id": "=1+1"} | as_dict(remote.assess(clip("wind1"), WIND[0]))
    assert last == {"id": 7} | as_dict(remote.assess(SAMPLE, PROMPT))
    for row, reason in zip(bad, ["No such file", "not audio", "no words", ":5:"], strict=True):
        assert row["status"] == "STATUS_ERROR" and reason in row["message"]
    cells = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [row["id"] for row in cells] == ["'=1+1", "missing", "junk", "empty", "5", "7"]
    lines = assess("--manifest", manifest).stdout.splitlines()
    assert len(lines) == len(rows) and lines[1].startswith("missing  error: ")


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["nowhere.wav", "--text", PROMPT], "nowhere.wav: No such file"),
        ([__file__, "--text", PROMPT], "not audio"),
        ([SAMPLE, "--text", ""], "no words"),
        ([SAMPLE], "--text"),
        ([SAMPLE, "--text", PROMPT, "--l1", "martian"], "martian"),
        ([SAMPLE, "--text", PROMPT, "--textgrid", "nowhere/a.TextGrid"], "no folder"),
        (["--manifest", "nowhere.jsonl"], "nowhere.jsonl: No such file"),
    ],
    ids=range(7),
)
def test_bad_input_gets_one_line(assess, args, reason):
    assert_refused(assess(*args), reason)


def test_a_bad_file_gets_one_line_in_one_process_too():
    assert_refused(run("assess", __file__, "--text", PROMPT), "not audio")


def test_a_server_that_is_down_is_named():
    address = f"127.0.0.1:{free_port()}"
    assert_refused(run("assess", SAMPLE, "--text", PROMPT, "--server", address), address)


def test_a_client_needs_none_of_the_services_dependencies(server):
    def elsewhere(*args):
        hide = f"import sys; sys.modules.update(dict.fromkeys({LINUX_ONLY}))"
        command = [sys.executable, "-c", f"{hide}; import phonograde.cli; phonograde.cli.main()"]
        command += ["assess", SAMPLE, "--text", PROMPT, "--json", *args]
        return subprocess.run(command, capture_output=True, text=True)

    assert json_lines(elsewhere("--server", server.address))[0]["status"] == "STATUS_OK"
    assert_refused(elsewhere(), "--server")


def test_the_microphone_is_graded_until_the_prompt_has_been_read(assess, tmp_path):
    with speaking(tmp_path) as env:
        env["TTY_COMPATIBLE"] = env["TTY_INTERACTIVE"] = "1"
        done = assess("--mic", "--text", PROMPT, "--json", env=env, timeout=PATIENCE)
    [result] = json_lines(done)
    assert [word["text"] for word in result["words"] if word.get("grade")] == WORDS
    assert done.stderr.count("brothers") > len(WORDS)  # drawn again for each grade


def test_ctrl_c_ends_the_recording_and_still_gives_a_result(server, tmp_path):
    args = ["assess", "--mic", "--text", f"{PROMPT} {WIND[1]}", "--events", "--server"]
    with (
        speaking(tmp_path) as env,
        subprocess.Popen(
            [*COMMAND, *args, server.address], env=env, stdout=subprocess.PIPE, text=True
        ) as child,
    ):
        events = map(json.loads, child.stdout)
        next(event for event in events if event["audio_seconds"] > 3)
        child.send_signal(signal.SIGINT)
        *_, last = events
    assert child.returncode == 0
    words = last["result"]["words"]
    assert (words[0]["reading"], words[-1]["reading"]) == ("READING_READ", "READING_OMITTED")


def test_a_missing_microphone_gets_one_line(assess, tmp_path):
    done = assess("--mic", "--text", PROMPT, env=with_devices(tmp_path, "pcm.broken { type file }"))
    assert_refused(done, "no microphone")
