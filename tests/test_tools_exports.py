"""`ern`'s exports, and `convert`."""

import json
from xml.etree import ElementTree

import pynini
import pytest

from phonograde.tools.drawing import steps
from phonograde_ern_compiler.compiler import Compiler
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, RulePack
from tests.school import load_table, refusal, run, run_json

FIGURE_2 = "ae -> aa / # _ k\nae -> ax / # _ k\neh -> iy / s _ s\n"
SIX_PATHS = {f"{first} K S {second} S" for first in ("AE", "AA", "AH") for second in ("EH", "IY")}


@pytest.fixture
def rules(tmp_path):
    (path := tmp_path / "figure2.rules").write_text(FIGURE_2)
    return path


def test_the_dictionaries_hold_the_six_paths_of_figure_2(rules):
    kaldi = run("ern", "access", "--rules", rules, "--dictionary", "kaldi").splitlines()
    htk = run("ern", "access", "--rules", rules, "--dictionary", "htk").splitlines()
    assert sorted(kaldi) == sorted(f"ACCESS {path}" for path in SIX_PATHS)
    assert sorted(htk) == sorted(f"ACCESS  {path.lower()}" for path in SIX_PATHS)
    assert kaldi[0] == "ACCESS AE K S EH S"


def test_a_dictionary_has_each_spoken_word_of_the_prompts_once_in_order(tmp_path, rules):
    words, output = tmp_path / "prompts.txt", tmp_path / "lexicon.txt"
    words.write_text("Zoo, 3!\r\n\r\nthree cats\r\n", "utf-8-sig")
    run("ern", "--words", words, "--rules", rules, "--dictionary", "kaldi", "-o", output)
    assert output.read_text() == "CATS K AE T S\nTHREE TH R IY\nZOO Z UW\n"


def test_openfst_reads_the_network_with_its_symbols(tmp_path, rules):
    run("ern", "access", "--rules", rules, "--fst", tmp_path / "access.fst")
    fst = pynini.Fst.read(str(tmp_path / "access.fst"))
    paths = fst.paths(input_token_type=fst.input_symbols(), output_token_type=fst.output_symbols())
    found = {phones: applied for applied, phones, _ in paths.items()}
    assert found.keys() == SIX_PATHS
    assert found["AE K S IY S"] == "eh~->~iy~/~s~_~s"


def test_a_drawing_has_an_arc_for_each_rule(tmp_path, rules):
    ern = Compiler().compile(CompileRequest(rules=RulePack(text=FIGURE_2), text="access")).erns[0]
    arcs = [["ae", "aa  0.2", "ax  0.2"], ["k"], ["s"], ["eh", "iy  0.2"], ["s"]]
    assert steps(ern.networks[0]) == arcs
    run("ern", "access", "--rules", rules, "--draw", tmp_path / "access.svg")
    assert ElementTree.parse(tmp_path / "access.svg").getroot().tag.endswith("svg")
    assert "<!-- iy  0.2 -->" in (tmp_path / "access.svg").read_text()
    assert ".svg, .png or .pdf" in refusal("ern", "access", "--draw", tmp_path / "access.gif")


@pytest.fixture
def release(tmp_path):
    """One utterance in each split, laid out as in the public release."""
    bear = {
        "text": "BEAR",
        "accuracy": [3.0, 10.0],
        "stress": [10.0, 5.0],
        "total": [4.4, 9.0],
        "ref-phones": "B EH0 R",
        "phones": ["B (EH0) [L] {R}", "B EH0 R [AH0]"],
    }
    sentence = dict.fromkeys(["accuracy", "completeness", "fluency", "prosodic", "total"], (1, 1))
    scores = {name: sentence | {"words": [bear]} for name in ("0011", "0021")}
    files = {"resource/scores-detail.json": json.dumps(scores)}
    for split, speaker in [("train", "001"), ("test", "002")]:
        files |= {
            f"WAVE/{speaker}1.WAV": "",
            f"{split}/wav.scp": f"{speaker}1\tWAVE/{speaker}1.WAV\n",
            f"{split}/text": f"{speaker}1\tBEAR\n",
            f"{split}/utt2spk": f"{speaker}1 {speaker}\n",
            f"{split}/spk2age": f"{speaker}\t6\n",
            f"{split}/spk2gender": f"{speaker}\tm\n",
        }
    for name, text in files.items():
        (path := tmp_path / "release" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "release"


def test_the_release_becomes_manifests_and_ratings_that_the_tools_read(tmp_path, release):
    run("convert", release, "-o", data := tmp_path / "data/speechocean762")
    row = json.loads((data / "test.jsonl").read_text())
    assert (row["id"], row["speaker"], row["age"], row["gender"]) == ("0021", "002", 6, "m")
    assert (data / row["audio"]).samefile(release / "WAVE/0021.WAV")
    (word,) = row["words"]
    assert word["phone_scores"] == [[2, 0, 1], [2, 2, 2]]
    assert word["insertions"] == [[[2, "L"]], [[3, "AH0"]]]
    assert word["gradation"] == 2.5
    assert [row["grade"] for row in load_table(data / "train-ratings.csv")] == ["4", "1"]
    ratings = run_json("ratings", data / "train-ratings.csv")
    assert ratings == run_json("ratings", data / "train.jsonl")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test/wav.scp", "", "wav.scp: the file is empty"),
        ("test/utt2spk", "0011 001", "utt2spk: no line for '0021'"),
        ("test/spk2age", "\n002\n", "spk2age:2: a line needs an id"),
        ("test/wav.scp", "0021 lost.wav", "the audio of '0021' is missing"),
        ("resource/scores-detail.json", "{\n", "scores-detail.json:2: not JSON"),
        ("resource/scores-detail.json", "{}", "utterance '0011'"),
        ("resource/scores-detail.json", '{"0011": {"accuracy": [null]}}', "must be a number"),
    ],
)
def test_a_damaged_release_is_named_and_nothing_is_written(release, name, content, message):
    (release / name).write_text(content)
    assert message in refusal("convert", release, "-o", release / "out")
    assert not (release / "out").exists()
