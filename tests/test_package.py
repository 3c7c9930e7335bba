import json
import os
import shutil
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.speech import PROMPT, ROOT, SAMPLE

GRADE = """
import sys
sys.modules["torch"] = None
import phonograde.cli
assert phonograde.__file__.startswith(sys.path[1])
phonograde.cli.main()
"""


def test_the_wheel_grades_a_file_without_pytorch(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as opened:
        opened.extractall(tmp_path / "site")
        names = opened.namelist()
    assert all(name.startswith("phonograde") for name in names)
    assert "phonograde_protos/v1/recognizer.proto" in names
    assert not any(name.endswith(".safetensors") for name in names)

    text = PROMPT.replace("brothers", "bruthers")  # needs the grapheme-to-phoneme model
    output = subprocess.check_output(
        [sys.executable, "-c", GRADE, "assess", SAMPLE, "--text", text, "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
    )
    assert [word["guessed"] for word in json.loads(output)["words"]][1:3] == [False, True]


def test_the_generated_code_matches_the_protos(tmp_path):
    copy = shutil.copytree(ROOT / "protos", tmp_path / "protos")
    subprocess.run([copy / "generate.sh"], check=True)
    for path in (copy / "phonograde_protos/v1").glob("*_pb2*.py"):
        assert path.read_text() == (ROOT / path.relative_to(tmp_path)).read_text()
