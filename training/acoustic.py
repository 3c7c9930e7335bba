"""Trains the acoustic model on one core. Run it again to resume."""

import argparse
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from phonograde_common.phones import NO_PHONE, SYMBOLS
from phonograde_recognizer.features import (
    CHUNK_FRAMES,
    CHUNK_SAMPLES,
    FRAME_SAMPLES,
    HISTORY_SAMPLES,
    HOP_SAMPLES,
    LEFT_CHUNKS,
    SAMPLE_RATE,
    Floats,
    log_mel,
    power_spectra,
)
from training import corpus
from training.augment import Augmenter
from training.corpus import Utterance
from training.encoder import (
    ACCENT_WIDTH,
    FAST_BFLOAT16,
    WHISPER,
    WIDTH,
    Encoder,
    Shape,
    from_whisper,
)
from training.narrowing import narrow
from training.soap import Soap
from training.targets import RATINGS, Graph, build_graph, graph_loss
from training.teacher import TEACHER_WIDTH, Teacher

NATIVE_SECONDS = 44  # a step's audio: takes are added until each of these is passed
LEARNER_SECONDS = 23
WARM_UP_STEPS = 100
NARROW_AFTER = 1250  # steps; the optimizer then starts afresh, with a third of the warm-up
NARROWED = WHISPER._replace(feed=512)
WEIGHT_DECAY, GENTLE_WEIGHT_DECAY = 0.2, 0.05
RATING_WEIGHT = 0.15
TEACHER_WEIGHT = 4.0
TEACHER_LAG_SAMPLES = 1000  # the teacher hears the future, so the student answers a little later
SPEECHLESS_SHARE = 0.3  # of the steps
FORGETTING_SHARE = 0.1  # of the chunks see nothing before them, so that no text is learnt by heart
SAVE_EVERY = 250
CHUNK_HOPS = CHUNK_SAMPLES // HOP_SAMPLES

Example = tuple[Utterance, Graph]


@dataclass(frozen=True)
class Heard:
    """The encoder's work on one take, a row per frame."""

    log_probs: Tensor
    accents: Tensor
    hidden: Tensor
    moments: NDArray[np.float64]  # in samples of the take as recorded


def described(take: Utterance, augmenter: Augmenter | None) -> tuple[Floats, NDArray[np.float64]]:
    """Whole chunks of log-mel bands, and the moment of each frame in the take as recorded."""
    samples, stretch, lead = (
        augmenter.waveform(take.waveform) if augmenter else (take.waveform, 1, 0)
    )
    count = len(samples) // HOP_SAMPLES + 1
    hops = augmenter.tempo(count, take.rated) if augmenter else np.arange(count, dtype=float)
    hops = np.concatenate([hops, count + np.arange(-len(hops) % CHUNK_HOPS)])
    power = power_spectra(np.pad(samples, (HISTORY_SAMPLES, CHUNK_SAMPLES + HOP_SAMPLES)))
    rows, shares = hops.astype(int), (hops[:, None] % 1).astype(np.float32)
    power = power[rows] * (1 - shares) + power[rows + 1] * shares
    mel = augmenter.voice(power, take.rated) if augmenter else log_mel(power)
    return mel, (hops[:: FRAME_SAMPLES // HOP_SAMPLES] * HOP_SAMPLES - lead) / stretch


def packed(mels: Sequence[Floats]) -> tuple[Tensor, Tensor, list[int]]:
    """Takes laid end to end, then padding: the bands, each chunk's take, and each take's chunks."""
    chunks = [len(mel) // CHUNK_HOPS for mel in mels]
    chunks.append(-sum(chunks) % LEFT_CHUNKS)
    mel = np.pad(np.concatenate(mels), ((0, chunks[-1] * CHUNK_HOPS + 3), (0, 0)), "edge")
    owners = torch.arange(len(chunks)).repeat_interleave(torch.tensor(chunks))
    return torch.from_numpy(mel), owners, chunks


class Trainee(nn.Module):
    """The encoder, with heads that make it predict the experts' ratings and the teacher."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.expected = nn.Embedding(len(SYMBOLS), 16)
        self.rate = nn.Sequential(
            nn.Linear(ACCENT_WIDTH + 16, 64), nn.GELU(), nn.Linear(64, RATINGS)
        )
        self.imitate = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, TEACHER_WIDTH))

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> Self:
        model = cls(Encoder(Shape.of(weights)))
        model.load_state_dict(weights)
        return model

    def listen(self, takes: list[Utterance], augmenter: Augmenter | None) -> list[Heard]:
        """Runs the encoder over takes laid end to end, and returns each one's outputs."""
        mels, moments = zip(*(described(take, augmenter) for take in takes), strict=True)
        mel, owners, chunks = packed(mels)
        if self.training:
            owners += (torch.rand(len(owners)) < FORGETTING_SHARE).cumsum(0)
        hidden = self.encoder(mel, owners)
        sizes = [count * CHUNK_FRAMES for count in chunks]
        parts = [part.split(sizes)[:-1] for part in (*self.encoder.outputs(hidden), hidden)]
        return [Heard(*heard) for heard in zip(*parts, moments, strict=True)]

    def teacher_loss(self, teacher: Teacher, takes: list[Utterance], heard: list[Heard]) -> Tensor:
        pairs = [(take, one) for take, one in zip(takes, heard, strict=True) if teacher.knows(take)]
        if not pairs:
            return torch.zeros(1)
        wanted = [teacher.at(take, one.moments - TEACHER_LAG_SAMPLES) for take, one in pairs]
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST_BFLOAT16):
            guessed = self.imitate(torch.cat([one.hidden for _, one in pairs]))
        return nn.functional.mse_loss(guessed.float(), torch.cat(wanted), reduction="none").mean(1)

    def losses(self, heard: Heard, graph: Graph) -> Tensor:
        """One take's phone loss, rating loss and number of phones."""
        phone_loss, occupancy = graph_loss(heard.log_probs, graph)
        frames = occupancy.sum(0)
        rated = torch.from_numpy(~np.isnan(graph.ratings[:, 0])) & (frames > 0.3)
        pooled = occupancy[:, rated].T @ heard.accents / frames[rated, None]
        expected = self.expected(torch.from_numpy(graph.phones)[rated])
        errors = self.rate(torch.cat([pooled, expected], 1)) - torch.tensor(graph.ratings)[rated]
        return torch.stack([phone_loss, errors.square().sum() / 2, frames[1::2].clamp(max=1).sum()])


def batches(
    takes: list[Utterance], seconds: float, rng: np.random.Generator
) -> Iterator[list[Utterance]]:
    batch: list[Utterance] = []
    while True:
        for index in rng.permutation(len(takes)):
            batch.append(takes[index])
            if sum(len(take.samples) for take in batch) > seconds * SAMPLE_RATE:
                yield batch
                batch = []


@torch.no_grad()
def validate(model: Trainee, examples: list[Example]) -> str:
    model.eval()
    totals, heard = torch.zeros(3), 0
    for take, graph in examples:
        [one] = model.listen([take], None)
        totals += model.losses(one, graph)
        heard += sum(phone != NO_PHONE for phone, _ in groupby(one.log_probs.argmax(1).tolist()))
    phone, rating, phones = totals.tolist()
    return f"phone {phone / phones:.3f} rating {rating / phones:.3f} heard {heard / phones:.2f}"


def make_optimizer(model: nn.Module, rate: float, weight_decay: float) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [weight],
            "peak": rate * (30 if name.endswith("distance_bias") else 1),
            "weight_decay": weight_decay if weight.dim() == 2 and name.endswith("weight") else 0.0,
        }
        for name, weight in model.named_parameters()
    ]
    return Soap(groups)


def save_run(path: Path, model: Trainee, optimizer: torch.optim.Optimizer, step: int) -> None:
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
    torch.save(state, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speechocean762/, librispeech/ and noise/")
    parser.add_argument("work", type=Path, help="a folder for decoded audio and the run's state")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--rate", type=float, default=8e-4, help="the peak learning rate")
    parser.add_argument("--start-from", type=Path, help="a checkpoint, instead of Whisper")
    parser.add_argument("--gentle", action="store_true", help="regularise and augment less")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    state_path = args.work / "acoustic.pt"
    state: dict[str, Any] = torch.load(state_path) if state_path.exists() else {"step": 0}
    done = state["step"]
    if done or args.start_from:
        model = Trainee.of(state["model"] if done else load_file(args.start_from))
    else:
        model = Trainee(from_whisper())
    weight_decay = GENTLE_WEIGHT_DECAY if args.gentle else WEIGHT_DECAY
    optimizer = make_optimizer(model, args.rate, weight_decay)
    if done:
        groups = optimizer.state_dict()["param_groups"]  # the settings are this run's
        optimizer.load_state_dict(state["optimizer"] | {"param_groups": groups})

    rng = np.random.default_rng(done)
    augmenter = Augmenter(args.data / "noise", rng, args.gentle)
    sources, checks, taught = [], {}, []
    for name, seconds in (("librispeech", NATIVE_SECONDS), ("speechocean762", LEARNER_SECONDS)):
        takes = corpus.load(args.data / name / "train.jsonl", args.work)
        familiar = [take for take in takes if not take.validation]
        sources.append(batches(familiar, seconds, rng))
        taught += familiar
        held_out = [(take, build_graph(take)) for take in takes if take.validation]
        checks[name] = held_out[:: sum(len(take.samples) for take, _ in held_out) // 7_000_000]
    teacher = Teacher(args.work, taught)

    started, running = time.monotonic(), torch.zeros(3)
    for step in range(done + 1, args.steps + 1):
        narrowed = 0 if args.start_from else max(step - NARROW_AFTER, 0)  # steps since
        if narrowed == 1:
            narrow(
                model.eval().encoder,
                NARROWED,
                (model.listen([take], None) for take in taught[::50]),
            )
            optimizer = make_optimizer(model, args.rate, weight_decay)
        for group in optimizer.param_groups:
            decay = (args.steps - step + 1) / (0.7 * args.steps)
            group["lr"] = group["peak"] * min((3 * narrowed or step) / WARM_UP_STEPS, 1, decay)
        takes = [take for source in sources for take in next(source)]
        if rng.random() < SPEECHLESS_SHARE:
            takes.append(augmenter.speechless())
        model.train(not args.gentle)
        heard = model.listen(takes, augmenter)
        losses = torch.stack(
            [model.losses(one, build_graph(take)) for one, take in zip(heard, takes, strict=True)]
        ).sum(0)
        loss = losses[0] + RATING_WEIGHT * losses[1]
        loss += TEACHER_WEIGHT * model.teacher_loss(teacher, takes, heard).sum()
        optimizer.zero_grad()
        (loss / losses[2].detach().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        running += losses.detach()
        if step % 50 == 0:
            elapsed, mean = time.monotonic() - started, running[0] / running[2]
            print(f"step {step} after {elapsed:.0f} s: phone loss {mean:.3f}", flush=True)
            running.zero_()
        if step % SAVE_EVERY == 0 or step == args.steps:
            save_run(state_path, model, optimizer, step)
            for name, examples in checks.items():
                print(f"  {name}: {validate(model, examples)}", flush=True)


if __name__ == "__main__":
    main()
