"""Stores what Whisper-small hears in each training take, for the acoustic model to imitate.

The teacher is far too slow to serve, but its states are a dense target that keeps a small model
from memorising a few hours of speech. Run it again to resume. Training may
start before it ends: a take is imitated from the moment its states are stored.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from torch.nn import functional

from phonograde_recognizer.features import FRAME_SAMPLES, WINDOW_SAMPLES, log_mel, power_spectra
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
        self.work = work
        stored = [states_path(work, take) for take in takes if self.knows(take)]
        sample = np.concatenate([np.load(path) for path in stored[:: len(stored) // 200 + 1]])
        sample = sample.astype(np.float32)
        self.mean, self.deviation = torch.tensor(sample.mean(0)), torch.tensor(sample.std(0))

    def knows(self, take: Utterance) -> bool:
        return bool(take.row["text"]) and states_path(self.work, take).exists()

    def at(self, take: Utterance, samples: NDArray[np.float64]) -> Tensor:
        """The states at these moments of the take, given in samples."""
        states = torch.from_numpy(np.load(states_path(self.work, take)))
        places = torch.tensor(samples / FRAME_SAMPLES - 0.25).float().clamp(0, len(states) - 1.001)
        before = places.long()
        mixed = torch.lerp(states[before].float(), states[before + 1].float(), places[:, None] % 1)
        return ((mixed - self.mean) / self.deviation).clamp(-4, 4)


@torch.no_grad()
def main() -> None:
    from transformers import WhisperModel

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("work", type=Path, help="the folder given to training.acoustic")
    parser.add_argument("--share", type=int, nargs=2, default=(0, 1), metavar=("PART", "PARTS"))
    args = parser.parse_args()
    torch.set_num_threads(1)
    dtype = torch.bfloat16 if FAST_BFLOAT16 else torch.float32
    whisper = WhisperModel.from_pretrained("openai/whisper-small", dtype=dtype).encoder
    whisper.layers = whisper.layers[:LAYERS]
    if not FAST_BFLOAT16:
        # The outliers that enter fc2 do not survive eight bits.
        names = [f"layers.{n}.{part}" for n in range(LAYERS) for part in ("self_attn", "fc1")]
        whisper = quantize_dynamic(whisper, dict.fromkeys(names, per_channel_dynamic_qconfig))
    (args.work / "teacher").mkdir(parents=True, exist_ok=True)
    takes = [take for manifest in args.manifests for take in corpus.load(manifest, args.work)]
    random.Random(0).shuffle(takes)
    for take in takes[args.share[0] :: args.share[1]]:
        path = states_path(args.work, take)
        if take.validation or path.exists():
            continue
        samples = np.pad(take.waveform, (WINDOW_SAMPLES // 2, 4000))
        mel = torch.from_numpy(log_mel(power_spectra(samples[:WHISPER_SAMPLES]))).T[None]
        x = mel.clamp(min=mel.max() - 2).to(dtype)
        x = functional.gelu(whisper.conv2(functional.gelu(whisper.conv1(x)))).transpose(1, 2)
        x = x + whisper.embed_positions.weight[: x.shape[1]]
        for layer in whisper.layers:
            x = layer(x, None)
        x = functional.layer_norm(x[0].float(), (TEACHER_WIDTH,))
        with path.with_suffix(".part").open("wb") as file:
            np.save(file, functional.avg_pool1d(x.T, 2).T.contiguous().half().numpy())
        path.with_suffix(".part").rename(path)


if __name__ == "__main__":
    main()
