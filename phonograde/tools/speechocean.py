"""The public speechocean762 release, as manifests and a table of ratings."""

import json
import math
import os
import re
from pathlib import Path
from statistics import fmean
from typing import Any

from phonograde.tools.marks import grade_of_accuracy
from phonograde.tools.output import progress
from phonograde.tools.tables import read_text
from phonograde_common.errors import InputError

SPLITS = ("train", "test")
SCORES = "resource/scores-detail.json"
SENTENCE_FIELDS = ("accuracy", "completeness", "fluency", "prosodic", "total")
RATING_COLUMNS = ("rater", "utterance", "position", "word", "grade")
MARKED_PHONE = re.compile(r"([({\[]?) *([^\s(){}\[\]]+)")
MARKS = {"": 2, "{": 1, "(": 0}
INSERTED = "["


class KaldiTable(dict[str, str]):
    """A file with a key and a value on each line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        for number, line in enumerate(read_text(path).splitlines(), 1):
            if len(parts := line.split(None, 1)) == 1:
                raise InputError(f"{path}:{number}: a line needs an id, a space and a value")
            if parts:
                self[parts[0]] = parts[1].strip()
        if not self:
            raise InputError(f"{path}: the file is empty")

    def __missing__(self, key: str) -> str:
        raise InputError(f"{self.path}: no line for {key[:40]!r}")


def read_scores(release: Path) -> dict[str, Any]:
    path = release / SCORES
    try:
        return dict(json.loads(read_text(path)).items())
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except AttributeError, RecursionError:
        raise InputError(f"{path}: not an object with an entry for each utterance") from None


def _marks(entry: dict[str, Any], field: str) -> list[float]:
    marks = entry[field]
    if not all(isinstance(mark, int | float) and math.isfinite(mark) for mark in marks):
        raise ValueError(f"{field!r} must be a number from each expert")
    return list(map(float, marks))


def convert_word(word: dict[str, Any]) -> dict[str, Any]:
    """An expert's phones read like "B (EH0) [L] {R}": 2, 0, an added L, then 1."""
    phones, scores, insertions = word["ref-phones"].split(), [], []
    for marked in word["phones"]:
        marks: list[int] = []
        added = []
        for bracket, phone in MARKED_PHONE.findall(marked):
            if bracket == INSERTED:
                added.append([len(marks), phone])
            else:
                marks.append(MARKS[bracket])
        if len(marks) != len(phones):
            raise ValueError(f"{marked[:40]!r} does not mark each of {word['ref-phones'][:40]!r}")
        scores.append(marks)
        insertions.append(added)
    accuracy = _marks(word, "accuracy")
    return {
        "text": word["text"],
        "phones": phones,
        "gradation": round(fmean(map(grade_of_accuracy, accuracy)), 3),
        "accuracy": accuracy,
        "stress": _marks(word, "stress"),
        "phone_scores": scores,
        "insertions": insertions,
    }


def convert_split(
    release: Path, split: str, scores: dict[str, Any], folder: Path
) -> list[dict[str, Any]]:
    """The rows of a manifest in `folder`. The audio stays where it is."""
    names = "wav.scp", "text", "utt2spk", "spk2age", "spk2gender"
    audio, texts, speakers, ages, genders = (KaldiTable(release / split / name) for name in names)
    origin, rows = folder.resolve(), []
    for name in progress(list(audio), f"Converting {split}"):
        speaker, path = speakers[name], release.resolve() / audio[name]
        if not path.is_file():
            raise InputError(f"{audio.path}: the audio of {name[:40]!r} is missing: {path}")
        if not ages[speaker].isdecimal():
            raise InputError(f"{ages.path}: the age of {speaker[:40]!r} is not a whole number")
        row = {"id": name, "audio": Path(os.path.relpath(path, origin)).as_posix()}
        row |= {"text": texts[name], "speaker": speaker}
        try:
            marks: dict[str, Any] = {
                field: _marks(scores[name], field) for field in SENTENCE_FIELDS
            }
            marks["words"] = list(map(convert_word, scores[name]["words"]))
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{release / SCORES}: utterance {name[:40]!r}: {cause}") from None
        rows.append(row | {"age": int(ages[speaker]), "gender": genders[speaker]} | marks)
    return rows


def rating_rows(rows: list[dict[str, Any]]) -> list[tuple[str, str, int, str, int]]:
    """In the order of RATING_COLUMNS."""
    return [
        (f"expert {expert}", row["id"], position, word["text"], grade_of_accuracy(accuracy))
        for row in rows
        for position, word in enumerate(row["words"], 1)
        for expert, accuracy in enumerate(word["accuracy"], 1)
    ]
