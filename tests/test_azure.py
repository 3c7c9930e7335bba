"""Azure's short-audio call, made as its clients make it."""

import io
import struct

import av
import pytest

from phonograde.gateway.azure_result import Parameters, azure_result
from phonograde_protos.v1.assessment_pb2 import READING_READ, STATUS_OK, Result
from tests.operations import MESSAGES
from tests.speech import PROMPT, SAMPLE, WIND
from tests.web import AZURE_PATH, Gateway, azure, wav

FULL = {"GradingSystem": "HundredMark", "Dimension": "Comprehensive"}


@pytest.fixture(scope="module")
def gateway(server):
    with Gateway.before(server.address) as gateway:
        yield gateway


def best(gateway, **parameters):
    return azure(gateway, **parameters).json()["NBest"][0]


def test_the_answer_is_our_result_in_azures_form(gateway):
    ours = gateway.assess().json()
    answer = azure(gateway, **FULL, EnableProsodyAssessment="True", NBestPhonemeCount=1).json()
    assert (answer["RecognitionStatus"], answer["DisplayText"]) == ("Success", PROMPT)
    assert answer["Offset"] == round(ours["words"][0]["start"] * 1e7)
    assert answer["Offset"] + answer["Duration"] == round(ours["words"][-1]["end"] * 1e7)
    (top,) = answer["NBest"]
    assert top["Lexical"] == "my three brothers grow rice near the river"
    for name in ("accuracy", "fluency", "completeness", "prosody"):
        assert top[f"{name.title()}Score"] == ours["scores"][name]
    assert top["PronScore"] == ours["scores"]["total"]
    for word, own in zip(top["Words"], ours["words"], strict=True):
        assert word["AccuracyScore"] == own["accuracy"]
        assert word["ErrorType"] == ("Mispronunciation" if own["grade"] > 2 else "None")
        assert [p["AccuracyScore"] for p in word["Phonemes"]] == [p["score"] for p in own["phones"]]
    brothers = top["Words"][2]
    names = [phoneme["Phoneme"] for phoneme in brothers["Phonemes"]]
    assert names in (["b", "r", "ah", "dh", weak, "z"] for weak in ("er", "ax"))
    assert len(brothers["Syllables"]) == 2
    assert "".join(syllable["Syllable"] for syllable in brothers["Syllables"]) == "".join(names)
    assert brothers["Syllables"][0]["Offset"] == brothers["Phonemes"][0]["Offset"]


def test_the_defaults_are_five_points_and_accuracy_alone(gateway):
    top = best(gateway)
    assert top["AccuracyScore"] == pytest.approx(best(gateway, **FULL)["AccuracyScore"] / 20, 0.03)
    assert not {"FluencyScore", "ProsodyScore", "PronScore"} & top.keys()
    assert "Phonemes" in top["Words"][0] and "ErrorType" not in top["Words"][0]


def test_granularity_drops_levels_and_letter_case_is_free(gateway):
    assert not {"Phonemes", "Syllables"} & best(gateway, Granularity="Word")["Words"][0].keys()
    assert "Words" not in best(gateway, granularity="fulltext")


def test_spoken_phonemes_name_what_was_said(gateway):
    words = best(gateway, **FULL, PhonemeAlphabet="IPA", NBestPhonemeCount=3)["Words"]
    assert [phoneme["Phoneme"] for phoneme in words[1]["Phonemes"]] == ["θ", "ɹ", "i"]
    spoken = words[4]["Phonemes"][0]["NBestPhonemes"]
    assert spoken[0]["Phoneme"] == "l" and spoken[0]["Score"] > 50 and 1 < len(spoken) <= 3
    assert spoken == sorted(spoken, key=lambda each: -each["Score"])


def test_omissions_appear_only_with_miscues(gateway):
    text = f"{PROMPT} Goodbye."
    assert best(gateway, **FULL, ReferenceText=text)["Words"][-1]["Word"] == "river"
    last = best(gateway, **FULL, ReferenceText=text, EnableMiscue=True)["Words"][-1]
    assert (last["Word"], last["ErrorType"], last["AccuracyScore"]) == ("goodbye", "Omission", 0)


def test_extra_speech_is_an_insertion_in_its_place():
    result = Result(status=STATUS_OK)
    for start, text in enumerate(["one", "two"]):
        result.words.add(text=text, reading=READING_READ, start=start, end=start + 0.5, grade=1)
    result.extras.add(start=0.5, end=0.75, text="um")
    asked = Parameters.model_validate({"ReferenceText": "one two", "EnableMiscue": "True"})
    words = azure_result(result, asked)["NBest"][0]["Words"]
    assert [(word["Word"], word["ErrorType"], word["Offset"]) for word in words] == [
        ("one", "None", 0),
        ("um", "Insertion", 5_000_000),
        ("two", "None", 10_000_000),
    ]


def test_a_chunked_wav_whose_header_has_no_length(gateway):
    """Microsoft's streaming samples send such a header, with a wrong size for the file too."""
    form = 18, 1, 1, 16_000, 32_000, 2, 16, 0
    header = struct.pack("<4sI8sIHHIIHHH4sI", b"RIFF", 32_846, b"WAVEfmt ", *form, b"data", 0)
    assert azure(gateway, iter([header, *MESSAGES])).json() == azure(gateway).json()


def test_ogg_opus_at_the_path_under_a_resource_name(gateway):
    file = io.BytesIO()
    with av.open(SAMPLE) as source, av.open(file, "w", "ogg") as ogg:
        track = ogg.add_stream("libopus", 16_000, layout="mono")
        for frame in (*source.decode(audio=0), None):
            ogg.mux(track.encode(frame))
    headers = {"Content-Type": "audio/ogg; codecs=opus"}
    top = best(gateway, audio=file.getvalue(), headers=headers, path=f"/stt{AZURE_PATH}")
    assert top["Lexical"] == best(gateway)["Lexical"]


def test_ungradable_takes_have_a_status_and_no_scores(gateway):
    silent = azure(gateway, wav(bytes(32_000))).json()
    assert silent == {"RecognitionStatus": "InitialSilenceTimeout", "Offset": 0, "Duration": 10**7}
    assert azure(gateway, ReferenceText=WIND[1]).json()["RecognitionStatus"] == "NoMatch"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"language": "fr-FR"}, "language"),
        ({"audio": b"junk"}, "not audio"),
        ({"GradingSystem": "TenPoint"}, "GradingSystem"),
        ({"ReferenceText": None}, "ReferenceText"),
        ({"headers": {"Pronunciation-Assessment": "a"}}, "base64"),
        ({"headers": {"Pronunciation-Assessment": "W10="}}, "object"),
    ],
)
def test_bad_requests_are_explained(gateway, options, reason):
    response = azure(gateway, **options)
    assert response.status_code == 400
    assert reason in response.json()["error"]["message"]
