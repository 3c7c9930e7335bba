"""The ways in which learners read, spliced from whole sentences."""

import numpy as np
import pytest

from phonograde import AssessConfig
from phonograde_protos.v1.assessment_pb2 import READING_OMITTED, STATUS_OK
from tests.speech import PROMPT, WIND, clip, result_of, samples

PASSAGE = "\n".join(WIND)
SECOND = 16_000


def spoken(*names):
    return np.concatenate([samples(clip(name)) for name in names])


def omitted(result):
    assert result.status == STATUS_OK
    words = [word for word in result.words if word.reading == READING_OMITTED]
    assert not any(word.HasField("grade") or word.phones for word in words)
    return " ".join(word.text for word in words).lower()


def plain(sentence):
    return sentence.lower().strip(".")


def silence(seconds):
    return np.zeros(int(seconds * SECOND), np.int16)


@pytest.fixture(scope="module")
def wind(local):
    """The first sentence's audio, and where its word "disputing" starts and ends."""
    word = local.assess(clip("wind1"), WIND[0]).words[7]
    return spoken("wind1"), int(word.start * SECOND), int(word.end * SECOND)


@pytest.mark.parametrize("left_out", range(3))
def test_a_sentence_left_out_is_omitted(local, left_out):
    audio = spoken(*(f"wind{n + 1}" for n in range(3) if n != left_out))
    result = result_of(local, audio, PASSAGE)
    # A stray sound can pass for a word of one sound.
    assert omitted(result).removeprefix("a ") == plain(WIND[left_out]).removeprefix("a ")
    read = 1 - len(omitted(result).split()) / len(PASSAGE.split())
    assert result.scores.completeness == pytest.approx(100 * read, abs=0.1)


def test_a_skip_is_announced_live(local):
    *live, _ = local.stream([spoken("wind1", "wind3").tobytes()], PASSAGE)
    assert "cloak" in [r.word.text for r in live if r.word.reading == READING_OMITTED]


def test_a_skipped_word(local):
    audio, word = spoken("wind3"), local.assess(clip("wind3"), WIND[2]).words[3]
    cut = np.delete(audio, slice(int(word.start * SECOND), int(word.end * SECOND)))
    assert omitted(result_of(local, cut, WIND[2])) == "whoever"


def test_a_repeated_word_is_an_extra(local, wind):
    audio, start, end = wind
    result = result_of(local, np.concatenate([audio[:end], silence(0.3), audio[start:]]), WIND[0])
    [extra] = result.extras
    assert extra.start == pytest.approx(start / SECOND, abs=0.15)
    assert end / SECOND - 0.15 < extra.end < result.words[7].start + 0.1
    assert (omitted(result), result.pace.repeats) == ("", 1)


def test_a_pause_inside_a_word(local, wind):
    audio, start, end = wind
    middle = (start + end) // 2
    result = result_of(local, np.concatenate([audio[:middle], silence(1), audio[middle:]]), WIND[0])
    assert omitted(result) == ""


def test_other_talk_is_an_extra_and_moves_no_grade(local):
    text = " ".join(WIND[:2])
    clean = result_of(local, spoken("wind1", "wind2"), text)
    result = result_of(local, spoken("wind1", "money", "wind2"), text)
    assert omitted(result) == ""
    assert sum(extra.end - extra.start for extra in result.extras) > 1.5
    before, after = ([word.gradation for word in r.words] for r in (clean, result))
    assert np.abs(np.subtract(before, after)).mean() < 0.15


def test_a_pause_lowers_fluency(local, wind):
    audio, start, end = wind
    halting = np.concatenate([audio[:start], silence(1), audio[start:end], silence(1), audio[end:]])
    slow, quick = (result_of(local, take, WIND[0]) for take in (halting, audio))
    assert (slow.pace.pauses, quick.pace.pauses) == (2, 0)
    assert slow.scores.fluency < quick.scores.fluency


def test_a_single_word_and_its_minimal_pair(local):
    [right], [wrong] = (local.assess(clip("word"), text).words for text in ("sheep", "ship"))
    assert [phone.mispronounced for phone in right.phones] == [False] * 3
    assert [phone.heard for phone in wrong.phones] == ["SH", "IY", "P"]
    assert wrong.gradation > right.gradation


def test_the_last_word_survives_audio_that_ends_with_it(local):
    end = local.assess(clip("right"), PROMPT).words[-1].end
    last = result_of(local, spoken("right")[: int(end * SECOND)], PROMPT).words[-1]
    assert (last.text, last.grade) == ("river", 1)


def test_end_of_speech_follows_the_last_word_only(local):
    audio = np.concatenate([spoken("wind1"), silence(2), spoken("wind2"), silence(2)])
    config = AssessConfig(text=" ".join(WIND[:2]), end_of_speech=True)
    responses = list(local.stream([audio.tobytes()], config))
    [ended] = [r.audio_seconds for r in responses if r.HasField("end_of_speech")]
    assert 0 < ended - responses[-1].result.words[-1].end < 1


def test_numbers_are_graded_as_they_were_said(local):
    text = "It cost $5 in 1999."
    result = local.assess(clip("money"), text)
    assert omitted(result) == ""
    assert [(w.text, text[w.text_start : w.text_end]) for w in result.words[2:]] == [
        ("five", "$5"), ("dollars", "$5"), ("in", "in"),
        ("nineteen", "1999"), ("ninety", "1999"), ("nine", "1999"),
    ]  # fmt: skip


def test_a_passage_longer_than_the_band_and_the_window(local):
    audio = np.tile(spoken("wind1", "wind2", "wind3"), 6)
    result = result_of(local, audio, "\n".join(WIND * 6))
    assert (omitted(result), len(result.words)) == ("", 6 * len(PASSAGE.split()))
