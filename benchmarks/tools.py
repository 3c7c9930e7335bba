"""WorkerRank among bad raters, and the tools' time on speechocean762/train and on ten copies."""

import argparse
import json
import random
import resource
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.takes import print_table
from phonograde.tools.agreement import pcc
from phonograde.tools.marks import grade_of_accuracy
from phonograde.tools.output import write_table
from phonograde.tools.speechocean import RATING_COLUMNS, SCORES, SPLITS, rating_rows
from phonograde.tools.worker_rank import rank_raters, reliable_ratings
from phonograde_common.phones import PHONES

Row = dict[str, Any]

EXPERTS = 5
# What each kind of rater gives a word, from an expert's grade.
HABITS: dict[str, Callable[[int, random.Random], int]] = {
    "honest": lambda grade, _: grade,
    "random": lambda _, rng: rng.randint(1, 4),
    "constant": lambda *_: 1,
    "inverted": lambda grade, _: 5 - grade,
}
# Honest raters, bad raters of each kind, and raters per word.
PANELS = ((5, 0, 5), (5, 1, 8), (5, 2, 11), (5, 1, 3), (5, 2, 3), (70, 10, 3))
SEEDS = range(5)
COPIES = 10
DECODED_TAKES = 50


def rated(
    takes: list[list[list[int]]], pool: list[tuple[str, int]], per_word: int, rng: random.Random
) -> Iterator[dict[str, int]]:
    """Whole takes go to raters drawn from the pool. No two honest raters repeat one expert."""
    for take in takes:
        panel, experts = sorted(rng.sample(pool, per_word)), rng.sample(range(EXPERTS), EXPERTS)
        crowd = sum(kind == "honest" for kind, _ in pool) > EXPERTS
        follows = {(kind, n): experts.pop() if crowd else n for kind, n in panel}
        for grades in take:
            yield {f"{k} {n}": HABITS[k](grades[e], rng) for (k, n), e in follows.items()}


def trial(
    takes: list[list[list[int]]], honest: int, bad: int, per_word: int, seed: int
) -> list[float]:
    pool = [(kind, n) for kind in HABITS for n in range(honest if kind == "honest" else bad)]
    words = dict(enumerate(rated(takes, pool, per_word, random.Random(seed))))
    raters = rank_raters(words.values())
    kept = {n: grades for n, grades in reliable_ratings(words, raters).items() if grades}
    truth = [fmean(grades) for take in takes for grades in take]
    trusted = [rater.name.startswith("honest") for rater in raters if rater.reliable]
    return [
        sum(trusted),
        len(trusted) - sum(trusted),
        len(kept) / len(words),
        *(
            pcc([truth[n] for n in w], [fmean(g.values()) for g in w.values()])
            for w in (words, kept)
        ),
    ]


def raters(rows: list[Row]) -> None:
    takes = [[list(map(grade_of_accuracy, w["accuracy"])) for w in row["words"]] for row in rows]
    table = []
    for honest, bad, per_word in PANELS:
        trials = [trial(takes, honest, bad, per_word, seed) for seed in SEEDS]
        good, wrong, share, before, after = map(fmean, zip(*trials, strict=True))
        kept = f"{good:g} of {honest}", f"{wrong:g} of {3 * bad}"
        table.append((per_word, *kept, f"{share:.0%}", f"{before:.2f}", f"{after:.2f}"))
    header = "raters per word", "honest kept", "bad kept", "words left", "PCC before", "PCC after"
    print_table(header, table)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)


def repeated(rows: list[Row], count: int) -> list[Row]:
    """Each copy has ids and speakers of its own."""
    return [
        row | {key: f"{row[key]}-{n // len(rows)}" for key in ("id", "speaker") if key in row}
        for n, row in enumerate(islice(cycle(rows), count))
    ]


def transcribed(rows: list[Row]) -> Iterator[tuple[object, ...]]:
    """A random phone stands wherever an expert, drawn for each word, marked one down."""
    rng = random.Random(0)
    for row in rows:
        for position, word in enumerate(row["words"], 1):
            marked = zip(word["phones"], rng.choice(word["phone_scores"]), strict=True)
            said = [phone if mark == 2 else rng.choice(PHONES) for phone, mark in marked]
            yield row["id"], position, word["text"], " ".join(word["phones"]), " ".join(said)


def as_released(word: Row) -> Row:
    experts = []
    for marks, added in zip(word["phone_scores"], word["insertions"], strict=True):
        pairs = zip(word["phones"], marks, strict=True)
        phones = [(f"({phone})", f"{{{phone}}}", phone)[mark] for phone, mark in pairs]
        for index, phone in reversed(added):
            phones.insert(index, f"[{phone}]")
        experts.append(" ".join(phones))
    fields = {name: word[name] for name in ("text", "accuracy", "stress")}
    return fields | {"ref-phones": " ".join(word["phones"]), "phones": experts}


def write_release(folder: Path, rows: list[Row]) -> None:
    """The layout of the public release, with every other row in each split."""
    scores = {row["id"]: row | {"words": list(map(as_released, row["words"]))} for row in rows}
    write_lines(folder / SCORES, [json.dumps(scores)])
    tables = {"wav.scp": "id audio", "text": "id text", "utt2spk": "id speaker"}
    tables |= {"spk2age": "speaker age", "spk2gender": "speaker gender"}
    for n, split in enumerate(SPLITS):
        for name, fields in tables.items():
            key, value = fields.split()
            write_lines(folder / split / name, (f"{r[key]}\t{r[value]}" for r in rows[n::2]))


def phonograde(folder: Path, command: str) -> tuple[float, str]:
    """Its CPU seconds, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output(
        [sys.executable, "-m", "phonograde", *command.split()], cwd=folder, text=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed


COMMANDS = (
    "convert release -o converted",
    "rules derive phones.tsv -o school.rules",
    "ratings ratings.csv -o gradations.csv",
    "ern --words prompts.txt --l1 mandarin --dictionary kaldi -o lexicon.txt",
    "train takes.jsonl --transcriptions phones.tsv -o school.json",
    "train decoded.jsonl --results results.jsonl -o school.json",
    "evaluate decoded.jsonl --results results.jsonl --html report.html",
    "rules derive sample.jsonl -o school.rules",
    "evaluate sample.jsonl",
)


def scaling(rows: list[Row], folder: Path) -> None:
    """Only a sample is decoded. Its results are repeated to the size of the corpus."""
    sample = rows[:: (stride := len(rows) // DECODED_TAKES)]
    write_lines(folder / "sample.jsonl", map(json.dumps, sample))
    printed = phonograde(folder, "assess --manifest sample.jsonl --json")[1]
    results = list(map(json.loads, printed.splitlines()))
    seconds = []
    for copies in (1, COPIES):
        count = copies * len(rows)
        write_lines(folder / "sample.jsonl", map(json.dumps, rows[:: stride // copies]))
        takes = repeated(rows, count)
        write_release(folder / "release", takes)
        write_lines(folder / "prompts.txt", (row["text"] for row in takes))
        write_lines(folder / "takes.jsonl", map(json.dumps, takes))
        write_lines(folder / "decoded.jsonl", map(json.dumps, repeated(sample, count)))
        write_lines(folder / "results.jsonl", map(json.dumps, repeated(results, count)))
        write_table(folder / "ratings.csv", RATING_COLUMNS, rating_rows(takes))
        header = "utterance", "position", "word", "canonical", "transcribed"
        write_table(folder / "phones.tsv", header, transcribed(takes))
        seconds.append([phonograde(folder, command)[0] for command in COMMANDS])
    print_table(
        ("command", "once", f"{COPIES} times the takes", "ratio"),
        (
            (f"`{command}`", f"{once:.1f} s", f"{tenfold:.1f} s", f"{tenfold / once:.1f}")
            for command, once, tenfold in zip(COMMANDS, *seconds, strict=True)
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speechocean762/")
    parser.add_argument("part", choices=("raters", "scaling"))
    args = parser.parse_args()
    manifest = args.data.resolve() / "speechocean762/train.jsonl"
    rows = list(map(json.loads, manifest.read_text().splitlines()))
    if args.part == "raters":
        raters(rows)
    else:
        with TemporaryDirectory() as folder:
            placed = [row | {"audio": str(manifest.parent / row["audio"])} for row in rows]
            scaling(placed, Path(folder))


if __name__ == "__main__":
    main()
