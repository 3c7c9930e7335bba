"""The examples, run against a real server. test_tutor.py runs the one for browsers."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.microphone import speaking
from tests.operations import PATIENCE
from tests.speech import PROMPT, ROOT, SAMPLE, clip


def example(name, *args, **options):
    command = [*([sys.executable] if name.endswith(".py") else []), ROOT / "examples" / name, *args]
    return subprocess.check_output(command, text=True, timeout=PATIENCE, **options).splitlines()


@pytest.fixture(scope="module")
def expected(remote):
    return remote.assess(SAMPLE, PROMPT)


def test_recording(server, expected):
    grades = [(word.text, word.grade) for word in expected.words]
    assert example("recording.py", server.address, SAMPLE, PROMPT) == [str(grades)]


def test_classroom(server, remote):
    files = SAMPLE, clip("right")
    totals = [f"{file} {remote.assess(file, PROMPT).scores.total}" for file in files]
    assert example("classroom.py", server.address, PROMPT, *files) == totals


def test_live(server, expected, tmp_path):
    with speaking(tmp_path) as env:
        *grades, total = example("live.py", server.address, PROMPT, env=env)
    assert {line.split()[0] for line in grades} == {word.text for word in expected.words}
    assert total.startswith("total ")


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl on PATH")
def test_grpcurl(server, expected):
    lines = example("grpcurl.sh", server.address)
    *_, last = json.loads("[" + "\n".join(lines).replace("}\n{", "},{") + "]")
    assert last["result"]["scores"]["total"] == expected.scores.total
