"""`phonograde load`, and the arithmetic of its report."""

import json

import pytest

from phonograde.load.learners import Tally
from phonograde.load.report import percentiles
from phonograde_protos.v1.assessment_pb2 import Result, Word
from tests.processes import free_port, run
from tests.speech import PROMPT, SAMPLE, WIND, clip, samples


@pytest.fixture
def manifest(tmp_path):
    rows = [{"audio": str(SAMPLE), "text": PROMPT}, {"audio": str(clip("wind2")), "text": WIND[1]}]
    (tmp_path / "takes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "takes.jsonl"


def test_percentiles_are_by_nearest_rank():
    seconds = [number / 1000 for number in range(200, 0, -1)]
    assert percentiles(seconds) == {"count": 200, "p50": 100, "p95": 190, "p99": 198, "p100": 200}
    assert percentiles([]) == {"count": 0}


def test_a_word_graded_only_in_the_result_waits_for_the_result():
    words = [
        Word(index=0, grade=1, start=0.0, end=1.0),
        Word(index=1),
        Word(index=2, grade=2, start=1.1, end=2.0),
        Word(index=3, grade=1, start=3.0, end=3.5),
    ]
    tally = Tally()
    tally.add_delays(Result(words=words, audio_seconds=4), 4.25, {0: 0.5, 2: 0.625})
    assert tally.result_delays == [0.25]
    assert (tally.delays_before_speech, tally.delays_before_silence) == ([0.5], [0.625, 0.75])


def test_takes_are_replayed_at_real_time_pace(server, redis_server, manifest):
    done = run(
        "load", "--manifest", manifest, "--server", server.address, "--streams", 2, "--takes", 2,
        "--metrics", f"127.0.0.1:{server.metrics_port}", "--redis-url", redis_server.url, "--json",
    )  # fmt: skip
    report = json.loads(done.stdout)
    lengths = [len(samples(path)) / 16_000 for path in (SAMPLE, clip("wind2"))]
    assert (report["results"], report["failures"]) == ({"ok": 2}, {})
    assert report["audio_seconds"] == pytest.approx(sum(lengths), abs=0.06)
    assert report["seconds"] >= max(lengths)
    assert report["result_ms"]["count"] == 2 and report["result_ms"]["p50"] > 0
    assert report["word_ms"]["count"] == len(f"{PROMPT} {WIND[1]}".split())
    assert report["streams_per_core"] > 0 and report["memory_mb"]["peak"] > 0


def test_failed_takes_are_counted_and_fail_the_command(server, manifest):
    manifest.write_text(manifest.read_text().replace(PROMPT, "..."))
    done = run("load", "--manifest", manifest, "--server", server.address, "--takes", 4)
    assert (done.returncode, done.stderr) == (1, "phonograde: 2 takes failed\n")
    assert "INVALID_ARGUMENT 2" in done.stdout and "ok 2" in done.stdout


def test_a_missing_server_is_named(manifest):
    address = f"127.0.0.1:{free_port()}"
    done = run("load", "--manifest", manifest, "--server", address)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and address in line
