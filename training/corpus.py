"""The training manifests, their validation speakers, and their audio, decoded once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phonograde.audio import read_audio

FULL_SCALE = 32768
VALIDATION_EVERY = 6  # of the speakers, in order of their ids


@dataclass(frozen=True)
class Utterance:
    row: dict[str, Any]
    samples: NDArray[np.int16]
    validation: bool

    @property
    def waveform(self) -> NDArray[np.float32]:
        return np.divide(self.samples, FULL_SCALE, dtype=np.float32)

    @property
    def rated(self) -> bool:
        """Whether experts rated it. Unrated speech is taken to be native."""
        return "words" in self.row


def decode(path: Path) -> NDArray[np.int16]:
    return np.frombuffer(b"".join(read_audio(path)), np.int16)


def load(manifest: Path, work: Path) -> list[Utterance]:
    """Reads a manifest. Its decoded audio is kept under `work` for the next run."""
    rows = [json.loads(line) for line in manifest.read_text().splitlines()]
    cache = work / "audio" / manifest.parent.name
    cache.mkdir(parents=True, exist_ok=True)
    held_out = set(sorted({row["speaker"] for row in rows})[3::VALIDATION_EVERY])
    utterances = []
    for row in rows:
        path = cache / f"{row['id']}.pcm"
        if not path.exists():
            decode(manifest.parent / row["audio"]).tofile(path.with_suffix(".part"))
            path.with_suffix(".part").rename(path)
        utterances.append(Utterance(row, np.fromfile(path, np.int16), row["speaker"] in held_out))
    return utterances
