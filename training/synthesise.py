"""Makes the bundled sample and the tests' speech with public-domain Piper voices.

It needs the espeak-ng program, which spells the text in the voices' phonemes.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download

from phonograde.audio import SAMPLE_RATE
from training.encoding import encode

ROOT = Path(__file__).parent.parent
LJSPEECH = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
JOHN = "en/en_US/john/medium/en_US-john-medium.onnx"
SCALES = np.array([0.5, 1.15, 0.5], np.float32)  # of the noise, the durations and their noise

# The sample's prompt is "My three brothers grow rice near the river."
SPEECH = {
    "examples/sample.wav": (LJSPEECH, "My free brothers grow lice near the river."),
    "tests/audio/right.flac": (LJSPEECH, "My three brothers grow rice near the river."),
    "tests/audio/money.flac": (JOHN, "It cost five dollars in nineteen ninety nine."),
    "tests/audio/word.flac": (JOHN, "Sheep."),
    "tests/audio/wind1.flac": (
        JOHN, "The north wind and the sun were disputing which was the stronger."
    ),
    "tests/audio/wind2.flac": (JOHN, "A traveler came along wrapped in a warm cloak."),
    "tests/audio/wind3.flac": (JOHN, "They agreed that whoever made him take it off should win."),
}  # fmt: skip


def speak(voice: str, text: str) -> bytes:
    """16 kHz 16-bit PCM."""
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{voice}.json")).read_text())
    command = ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], text]
    phonemes = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    ids = [config["phoneme_id_map"][symbol][0] for symbol in "_".join(f"^{phonemes}.$")]
    session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", voice))
    inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": SCALES}
    samples = soxr.resample(
        session.run(None, inputs)[0].ravel(), config["audio"]["sample_rate"], SAMPLE_RATE
    )
    return bytes(np.pad(samples * 20_000 / np.abs(samples).max(), 4000).astype("<i2").tobytes())


def main() -> None:
    for name, (voice, text) in SPEECH.items():
        kind, codec = ("wav", "pcm_s16le") if name.endswith(".wav") else ("flac", "flac")
        (ROOT / name).write_bytes(encode(np.frombuffer(speak(voice, text), "<i2"), kind, codec))


if __name__ == "__main__":
    main()
