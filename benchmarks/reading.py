"""Skips, repeats and long passages, spliced from real speech."""

import time
import tracemalloc
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.takes import Samples, arguments, assess, load, print_table
from phonograde import Client, Result
from phonograde.audio import SAMPLE_RATE, in_messages
from training.corpus import Utterance

PASSAGE_SECONDS = 150
PASSAGES = 6
WORD_TRIALS = 250


def passages(takes: Sequence[Utterance], seconds: float) -> Iterator[list[Utterance]]:
    passage: list[Utterance] = []
    for take in takes:
        passage.append(take)
        if sum(len(part.samples) for part in passage) > seconds * SAMPLE_RATE:
            yield passage
            passage = []


def text_of(takes: Sequence[Utterance]) -> str:
    return "\n".join(take.row["text"] for take in takes)


def audio_of(takes: Sequence[Utterance]) -> Samples:
    return np.concatenate([take.samples for take in takes])


def skipped_sentences(client: Client, takes: Sequence[Utterance]) -> list[str]:
    rng, inside, outside = np.random.default_rng(0), [], []
    every = list(passages(takes, PASSAGE_SECONDS))
    for passage in every[:: max(len(every) // PASSAGES, 1)]:
        skipped = int(rng.integers(1, len(passage) - 1))
        audio = audio_of(passage[:skipped] + passage[skipped + 1 :])
        omitted = [not word.grade for word in assess(client, audio, text_of(passage)).words]
        first, stop = (len(text_of(passage[:n]).split()) for n in (skipped, skipped + 1))
        inside += omitted[first:stop]
        outside += omitted[:first] + omitted[stop:]
    return [f"{np.mean(inside):.1%}", f"{np.mean(outside):.1%}"]


def single_words(client: Client, takes: Sequence[Utterance]) -> list[str]:
    """Cuts at the word times of the untouched take. A repeat comes after 0.15 s of silence.

    The figures in brackets are for words of three phones or more.
    """
    rng, skips, repeats, moves, long = np.random.default_rng(0), [], [], [], []

    def neighbours(before: Result, after: Result, index: int) -> Iterator[float]:
        for n in (index - 1, index + 1):
            if before.words[n].grade and after.words[n].grade:
                yield abs(before.words[n].gradation - after.words[n].gradation)

    for take in takes[:: max(len(takes) // WORD_TRIALS, 1)]:
        text, samples = take.row["text"], take.samples
        plain = assess(client, samples, text)
        if not (inner := [word for word in plain.words[1:-1] if word.grade]):
            continue
        word = inner[rng.integers(len(inner))]
        start, end = int(word.start * SAMPLE_RATE), int(word.end * SAMPLE_RATE)
        skipped = assess(client, np.concatenate([samples[:start], samples[end:]]), text)
        skips.append(not skipped.words[word.index].grade)
        long.append(len(word.phones) >= 3)
        pause = np.zeros(int(0.15 * SAMPLE_RATE), np.int16)
        repeated = assess(client, np.concatenate([samples[:end], pause, samples[start:]]), text)
        latest = 2 * word.end - word.start + 0.15
        repeats.append(any(x.start < latest and x.end > word.start for x in repeated.extras))
        moves += [*neighbours(plain, skipped, word.index), *neighbours(plain, repeated, word.index)]
    found = [f"{np.mean(x):.0%} ({np.mean(x, where=long):.0%})" for x in (skips, repeats)]
    return [*found, f"{np.mean(moves):.2f}"]


def passage_cost(client: Client, takes: Sequence[Utterance], minutes: float) -> list[object]:
    passage = next(passages(takes, 60 * minutes))
    audio, text = audio_of(passage), text_of(passage)
    assess(client, audio[:SAMPLE_RATE], text)  # compiles the words
    started = time.process_time()
    result = assess(client, audio, text)
    cost = 1000 * (time.process_time() - started) / result.audio_seconds
    messages = list(in_messages([audio.tobytes()]))
    tracemalloc.start()
    for _ in client.stream(messages, text):
        pass
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return [minutes, len(result.words), f"{cost:.1f}", f"{peak / 1e6:.1f}"]


def main() -> None:
    args, client = arguments(__doc__).parse_args(), Client()
    corpora = {"native": load(args, "librispeech"), "learners": load(args, "speechocean762")}
    print_table(
        [
            "readers",
            "skipped sentence: words omitted",
            "other words omitted",
            "skipped word found",
            "repeated word found",
            "neighbours' mean move",
        ],
        (
            [name, *skipped_sentences(client, takes), *single_words(client, takes)]
            for name, takes in corpora.items()
        ),
    )
    print_table(
        ["minutes", "words", "CPU ms per second", "peak Python and NumPy MB"],
        (passage_cost(client, corpora["native"], minutes) for minutes in (0.5, 2, 10)),
    )


if __name__ == "__main__":
    main()
