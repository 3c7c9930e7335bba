"""The grader's examples: training takes, decoded by the code that serves, with their labels."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phonograde.tools.listening import hear
from phonograde_common.prompts import parse_prompt
from phonograde_ern_compiler.compiler import Compiler
from phonograde_protos.v1.assessment_pb2 import Extra, WordHypotheses
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_recognizer.acoustic import Frames, acoustic_model
from phonograde_recognizer.decoder import Decoder
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.transcript import transcribe
from training import corpus
from training.augment import Augmenter
from training.corpus import Utterance
from training.marks import RIGHT, phone_marks
from training.planting import Planted, plant

PACKS = [RulePack(l1=name) for name in ("default", "default", "cantonese", "mandarin")] + [
    RulePack(text="")
]
ALTERED_PASSES = 2  # over the learners, besides the one as recorded
NATIVE_EVERY = 2
PLANTED_SHARE = 0.3  # of the words that were said well
SAID_WELL = 1.2  # as a gradation
# About what the experts give a word in which one phone is plainly wrong.
PLANTED_GRADATION, PLANTED_ACCURACY = 3.0, 45.0


@dataclass
class Example:
    word: WordHypotheses
    gradation: float
    accuracy: float
    marks: list[float]
    inserted: list[float]  # for each gap, the chance that a listener hears an added sound
    planted: Planted | None = None


@dataclass
class Reading:
    take: Utterance
    altered: bool  # in its audio, its rule pack or its prompt
    examples: list[Example]
    extras: list[Extra]


def decode(
    scripts: Scripts, chunks: list[Frames], text: str, pack: RulePack
) -> tuple[dict[int, WordHypotheses], list[Extra]]:
    """The words that were read, by their place in the text, and the extras."""
    script = scripts.make(parse_prompt(text), pack)
    decoder = Decoder(script, Options())
    lines = transcribe(decoder, chunks)
    words = {line.slot.token: line.attempt.hypotheses for line in lines if line.attempt}
    return words, decoder.extras({line.attempt for line in lines})


def labelled(take: Utterance, place: int, word: WordHypotheses) -> Example:
    count = len(word.expected)
    if not take.rated:
        return Example(word, 1.0, 100.0, [RIGHT] * count, [0.0] * (count + 1))
    rated = take.row["words"][place]
    inserted = [0.0] * (count + 1)
    for expert in rated["insertions"]:
        for gap in {count if gap == len(rated["phones"]) else min(gap, count) for gap, _ in expert}:
            inserted[gap] = min(inserted[gap] + 0.3, 1)
    accuracy = 5 * float(np.median(rated["accuracy"]) + np.mean(rated["accuracy"]))
    return Example(
        word, rated["gradation"], accuracy, phone_marks(rated, tuple(word.expected)), inserted
    )


def with_planted_error(word: WordHypotheses, planted: Planted) -> Example:
    sites = [float(site == planted.site) for site in range(2 * len(word.expected) + 1)]
    marks = [RIGHT * (1 - wrong) for wrong in sites[1::2]]
    return Example(word, PLANTED_GRADATION, PLANTED_ACCURACY, marks, sites[::2], planted)


def readings_of(
    take: Utterance, chunks: list[Frames], altered: bool, scripts: Scripts, rng: np.random.Generator
) -> Iterator[Reading]:
    """The take as it was read, then against a prompt with planted errors."""
    pack = PACKS[rng.integers(len(PACKS)) if altered else 0]
    words, extras = decode(scripts, chunks, take.row["text"], pack)
    examples = {place: labelled(take, place, word) for place, word in words.items()}
    if examples:
        yield Reading(take, altered, list(examples.values()), extras)
    texts, errors = take.row["text"].split(), {}
    share = PLANTED_SHARE / (4 if take.rated else 1)
    for place, example in examples.items():
        chosen = example.gradation <= SAID_WELL and place - 1 not in errors and rng.random() < share
        if chosen and (planted := plant(tuple(example.word.expected), rng)):
            errors[place] = planted
            texts[place] = f"word{{{' '.join(planted.expected)}}}"
    if errors:
        words, extras = decode(scripts, chunks, " ".join(texts), pack)
        mixed = [
            with_planted_error(word, errors[place])
            if place in errors
            else labelled(take, place, word)
            for place, word in words.items()
        ]
        if mixed:
            yield Reading(take, True, mixed, extras)


def collect(data: Path, work: Path) -> list[Reading]:
    """The model's frames are kept under `work`, for the next run with the same model."""
    learners = corpus.load(data / "speechocean762/train.jsonl", work)
    natives = corpus.load(data / "librispeech/train.jsonl", work)[::NATIVE_EVERY]
    passes = [(take, False) for take in learners] + [
        (take, True) for take in learners
    ] * ALTERED_PASSES
    passes += [(take, n % 3 == 0 and not take.validation) for n, take in enumerate(natives)]
    path = work / f"frames-{acoustic_model().version}.pickle"
    if not path.exists():
        augmenter, heard = Augmenter(data / "noise", np.random.default_rng(1)), []
        for take, altered in passes:
            samples = augmenter.waveform(take.waveform)[0] * 32767 if altered else take.samples
            heard.append(hear([samples.astype("<i2").tobytes()]))
        path.with_suffix(".part").write_bytes(pickle.dumps(heard))
        path.with_suffix(".part").rename(path)
    scripts, rng = Scripts(Compiler()), np.random.default_rng(2)
    return [
        reading
        for (take, altered), chunks in zip(passes, pickle.loads(path.read_bytes()), strict=True)
        for reading in readings_of(take, chunks, altered, scripts, rng)
    ]
