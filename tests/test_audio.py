"""Formats, levels, and the takes that must not get a score."""

import io

import numpy as np
import pytest
import soxr

from phonograde import AssessConfig, InputError
from phonograde_protos.v1.assessment_pb2 import (
    STATUS_NO_SPEECH,
    STATUS_OFF_PROMPT,
    STATUS_OK,
    STATUS_UNUSABLE_AUDIO,
)
from phonograde_protos.v1.recognizer_pb2 import ENCODING_F32
from tests.speech import PROMPT, SAMPLE, WIND, clip, result_of, samples
from training.encoding import encode

AUDIO = samples(SAMPLE)


def mean_gradation(result):
    assert result.status == STATUS_OK
    return np.mean([word.gradation for word in result.words])


@pytest.fixture(scope="module")
def as_recorded(local):
    return pytest.approx(mean_gradation(local.assess(SAMPLE, PROMPT)), abs=0.1)


def assert_refused(result, status, advice):
    assert (result.status, result.HasField("scores"), list(result.feedback)) == (status, False, [])
    assert advice in result.message
    assert not any(word.grade for word in result.words)


@pytest.mark.parametrize(
    "form",
    [
        ("wav", "pcm_s24le", 44_100, "stereo"),
        ("wav", "pcm_f32le", 48_000, "mono"),
        ("flac", "flac", 22_050, "stereo"),
        ("mp3", "libmp3lame", 44_100, "mono"),
        ("ogg", "libopus", 48_000, "mono"),
        ("webm", "libopus", 48_000, "stereo"),
        ("ipod", "aac", 44_100, "mono"),
    ],
    ids=str,
)
def test_file_formats(local, as_recorded, form):
    assert mean_gradation(local.assess(io.BytesIO(encode(AUDIO, *form)), PROMPT)) == as_recorded


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000])
def test_float_streams(local, as_recorded, rate):
    audio = soxr.resample((AUDIO / 32768).astype("<f4"), 16_000, rate)
    config = AssessConfig(text=PROMPT, sample_rate=rate, encoding=ENCODING_F32)
    assert mean_gradation(result_of(local, audio, config)) == as_recorded


@pytest.mark.parametrize(("divisor", "silence"), [(10, 0), (1, 50_000)])
def test_level_and_leading_silence_move_takes_little_on_average(local, divisor, silence):
    takes = [(AUDIO, PROMPT), *((samples(clip(f"wind{n + 1}")), WIND[n]) for n in range(3))]
    moves = [
        mean_gradation(result_of(local, np.pad(audio // divisor, (silence, 0)), text))
        - mean_gradation(result_of(local, audio, text))
        for audio, text in takes
    ]
    assert np.abs(moves).mean() < 0.1


@pytest.mark.parametrize(
    "audio",
    [
        np.zeros(0),
        np.ones(5),
        np.zeros(48_000),
        np.full(48_000, 9000),
        np.random.default_rng(0).normal(0, 3000, 48_000),
        8000 * np.sin(np.arange(48_000) / 6),
    ],
    ids=["nothing", "a few samples", "silence", "an offset", "hiss", "a tone"],
)
def test_no_speech(local, audio):
    assert_refused(result_of(local, audio.astype("<i2"), PROMPT), STATUS_NO_SPEECH, "microphone")


@pytest.mark.parametrize("name", ["wind1", "wind2", "money"])
def test_another_sentence(local, name):
    assert_refused(local.assess(clip(name), PROMPT), STATUS_OFF_PROMPT, "prompt")


@pytest.mark.parametrize("level", [1, 0.2])
def test_heavy_clipping_even_if_turned_down_since(local, level):
    audio = ((AUDIO * 50.0).clip(-32767, 32767) * level).astype("<i2")
    assert_refused(result_of(local, audio, PROMPT), STATUS_UNUSABLE_AUDIO, "too loud")


@pytest.mark.parametrize(("real", "declared"), [(48_000, 16_000), (16_000, 48_000), (8000, 16_000)])
def test_a_wrong_sample_rate(local, real, declared):
    audio = soxr.resample(samples(clip("wind1")), 16_000, real)
    result = result_of(local, audio, AssessConfig(text=WIND[0], sample_rate=declared))
    assert_refused(result, STATUS_UNUSABLE_AUDIO, "too slow" if real > declared else "too fast")


def test_audio_past_the_limit(local):
    with pytest.raises(InputError, match="30 minutes"):
        result_of(local, np.zeros(8000 * 1801, "<i2"), AssessConfig(text="a", sample_rate=8000))


def test_samples_that_are_not_numbers(local):
    with pytest.raises(InputError, match="not numbers"):
        result_of(local, np.full(9, np.nan, "<f4"), AssessConfig(text="a", encoding=ENCODING_F32))


def test_a_playlist_opens_no_other_file(local, tmp_path):
    (tmp_path / "sample.wav").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile sample.wav\n")
    with pytest.raises(InputError, match="not audio"):
        local.assess(tmp_path / "list.wav", PROMPT)
