"""Synthetic speech for the tests, made by training/synthesise.py."""

from pathlib import Path

import numpy as np

from phonograde.audio import read_audio

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "examples/sample.wav"  # says "free" for "three" and "lice" for "rice"
PROMPT = "My three brothers grow rice near the river."
WIND = [
    "The north wind and the sun were disputing which was the stronger.",
    "A traveler came along wrapped in a warm cloak.",
    "They agreed that whoever made him take it off should win.",
]


def clip(name):
    """ "right" is PROMPT, "wind1" to "wind3" are WIND, "word" is "sheep"."""
    return ROOT / f"tests/audio/{name}.flac"


def samples(path):
    return np.frombuffer(b"".join(read_audio(path)), "<i2")


def result_of(client, audio, prompt):
    """The result for an array of samples."""
    return list(client.stream([audio.tobytes()], prompt))[-1].result
