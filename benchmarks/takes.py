"""The benchmarks' speech, and one way to stream it."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from phonograde import AssessConfig, AssessResponse, Client, Result
from phonograde.audio import in_messages
from training import corpus
from training.corpus import Utterance

Samples = NDArray[np.int16]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds speechocean762/, librispeech/ and noise/")
    parser.add_argument("--work", type=Path, default=Path("work"), help="keeps decoded audio")
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    return parser


def load(args: argparse.Namespace, name: str) -> list[Utterance]:
    if args.split == "test":
        return corpus.load(args.data / name / "test.jsonl", args.work)
    takes = corpus.load(args.data / name / "train.jsonl", args.work)
    return [take for take in takes if take.validation]


def stream(client: Client, samples: Samples, prompt: str | AssessConfig) -> list[AssessResponse]:
    """In messages of 100 ms."""
    return list(client.stream(in_messages([samples.tobytes()]), prompt))


def assess(client: Client, samples: Samples, prompt: str | AssessConfig) -> Result:
    return stream(client, samples, prompt)[-1].result


def print_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    table: list[Iterable[object]] = [header, ["---"] * len(header), *rows]
    for row in table:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
