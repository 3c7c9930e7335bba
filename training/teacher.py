"""Stores what Whisper-small hears in each training take, for the acoustic model to imitate.

The teacher is far too slow to serve, but its states are a dense target that keeps a small model
from memorising a few hours of speech. Run it again to resume.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from phonograde_recognizer.features import FRAME_SAMPLES, WINDOW_SAMPLES, log_mel
from training import corpus
from training.corpus import Utterance
from training.encoder import FAST_BFLOAT16

LAYERS = 9
TEACHER_WIDTH = 768
WHISPER_SAMPLES = 30 * 16_000


def states_path(work: Path, take: Utterance) -> Path:
    return work / "teacher" / f"{take.row['id']}.npy"


class Teacher:
    """The stored states, each dimension standardised."""

    def __init__(self, work: Path, takes: list[Utterance]) -> None:
        self.states = {take.row["id"]: np.load(states_path(work, take)) for take in takes}
        sample = np.concatenate(list(self.states.values())[::20]).astype(np.float32)
        self.mean, self.deviation = torch.tensor(sample.mean(0)), torch.tensor(sample.std(0))

    def at(self, take: Utterance, samples: NDArray[np.float64]) -> Tensor:
        """The states at these moments of the take, given in samples."""
        states = torch.from_numpy(self.states[take.row["id"]])
        places = torch.tensor(samples / FRAME_SAMPLES - 0.25).float().clamp(0, len(states) - 1.001)
        before = places.long()
        mixed = torch.lerp(states[before].float(), states[before + 1].float(), places[:, None] % 1)
        return ((mixed - self.mean) / self.deviation).clamp(-4, 4)


@torch.no_grad()
def main() -> None:
    from transformers import WhisperModel

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("work", type=Path, help="the folder given to training.acoustic")
    parser.add_argument("--share", type=int, nargs=2, default=(0, 1), metavar=("PART", "PARTS"))
    args = parser.parse_args()
    torch.set_num_threads(1)
    dtype = torch.bfloat16 if FAST_BFLOAT16 else torch.float32
    whisper = WhisperModel.from_pretrained("openai/whisper-small", dtype=dtype).encoder
    (args.work / "teacher").mkdir(parents=True, exist_ok=True)
    for take in corpus.load(args.manifest, args.work)[args.share[0] :: args.share[1]]:
        path = states_path(args.work, take)
        if take.validation or path.exists():
            continue
        samples = np.pad(take.waveform, (WINDOW_SAMPLES // 2, 4000))
        mel = torch.from_numpy(log_mel(samples[:WHISPER_SAMPLES])).T[None]
        x = mel.clamp(min=mel.max() - 2).to(dtype)
        x = functional.gelu(whisper.conv2(functional.gelu(whisper.conv1(x)))).transpose(1, 2)
        x = x + whisper.embed_positions.weight[: x.shape[1]]
        for layer in whisper.layers[:LAYERS]:
            x = layer(x, None)
        x = functional.layer_norm(x[0].float(), (TEACHER_WIDTH,))
        with path.with_suffix(".part").open("wb") as file:
            np.save(file, functional.avg_pool1d(x.T, 2).T.contiguous().half().numpy())
        path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    main()
