"""Cuts a model to about half its cost, and trains that to imitate it. Run it again to resume.

The slim model sees no transcript: only what the wide one makes of the same altered audio.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from training import corpus
from training.acoustic import (
    SAVE_EVERY,
    SPEECHLESS_SHARE,
    WARM_UP_STEPS,
    Trainee,
    batches,
    described,
    make_optimizer,
    packed,
    save_run,
)
from training.augment import Augmenter
from training.corpus import Utterance
from training.encoder import Encoder, Shape
from training.narrowing import narrow

SLIM = Shape(channels=160, head=32, feed=384)
SECONDS = {"librispeech": 9, "speechocean762": 13}  # takes join a step until each is passed
MEASURED_STEPS = 20  # whose audio shows what can be cut
VALIDATION_EVERY = 10  # of those speakers' takes


def differences(slim: Encoder, wide: Encoder, mel: Tensor, owners: Tensor) -> Tensor:
    """The posteriors' mean divergence, and the share of the states' variance that is missed."""
    with torch.no_grad():
        wanted = wide.norm(wide(mel, owners))
        truth = wide.phones(wanted).log_softmax(1)
    states = slim.norm(slim(mel, owners))
    divergence = truth.exp() * (truth - slim.phones(states).log_softmax(1))
    missed = (states - wanted).square().mean() / wanted.var(0).mean()
    return torch.stack([divergence.sum(1).mean(), missed])


@torch.no_grad()
def validate(slim: Encoder, wide: Encoder, takes: Sequence[Utterance]) -> str:
    each = [differences(slim, wide, *packed([described(take, None)[0]])[:2]) for take in takes]
    return "divergence {:.4f} states missed {:.4f}".format(*torch.stack(each).mean(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speechocean762/, librispeech/ and noise/")
    parser.add_argument("work", type=Path, help="a folder for decoded audio and the run's state")
    parser.add_argument("wide", type=Path, help="the checkpoint to imitate")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--rate", type=float, default=4e-4, help="the peak learning rate")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    state_path = args.work / "acoustic.pt"
    state: dict[str, Any] = torch.load(state_path) if state_path.exists() else {"step": 0}
    rng = np.random.default_rng(state["step"])
    noise = args.data / "noise"
    gentle, rough = Augmenter(noise, rng, gentle=True), Augmenter(noise, rng)
    alterations = None, gentle, rough, rough
    sources, checks = [], {}
    for name, seconds in SECONDS.items():
        takes = corpus.load(args.data / name / "train.jsonl", args.work)
        sources.append(batches([take for take in takes if not take.validation], seconds, rng))
        checks[name] = [take for take in takes if take.validation][::VALIDATION_EVERY]

    def lesson(parts: Sequence[list[Utterance]]) -> tuple[Tensor, Tensor]:
        takes = [*chain(*parts), *([rough.speechless()] if rng.random() < SPEECHLESS_SHARE else [])]
        mels = [described(take, alterations[rng.integers(len(alterations))])[0] for take in takes]
        return packed(mels)[:2]

    lessons = map(lesson, zip(*sources, strict=True))
    wide = Trainee.of(load_file(args.wide)).eval()
    model = Trainee.of(state.get("model") or wide.state_dict()).eval()
    slim = model.encoder
    if not state["step"]:
        narrow(slim, SLIM, (slim(*each) for each in islice(lessons, MEASURED_STEPS)))
    optimizer = make_optimizer(slim, args.rate, weight_decay=0.0)
    if state["step"]:
        optimizer.load_state_dict(state["optimizer"])

    started = time.monotonic()
    for step in range(state["step"] + 1, args.steps + 1):
        for group in optimizer.param_groups:
            decay = (args.steps - step + 1) / args.steps
            group["lr"] = group["peak"] * min(step / WARM_UP_STEPS, decay)
        divergence, missed = differences(slim, wide.encoder, *next(lessons))
        optimizer.zero_grad()
        (divergence + missed).backward()
        nn.utils.clip_grad_norm_(slim.parameters(), 1.0)
        optimizer.step()
        if step % SAVE_EVERY == 0 or step == args.steps:
            save_run(state_path, model, optimizer, step)
            print(f"step {step} after {time.monotonic() - started:.0f} s")
            for name, takes in checks.items():
                print(f"  {name}: {validate(slim, wide.encoder, takes)}", flush=True)


if __name__ == "__main__":
    main()
