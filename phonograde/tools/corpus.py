"""A manifest's utterances, with what people said about each word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from phonograde.manifest import Row, read_manifest
from phonograde.tools.marks import Marks, grade_of_accuracy
from phonograde.tools.mentions import Mention, spelling
from phonograde.tools.output import note, progress
from phonograde.tools.tables import folded
from phonograde.tools.transcriptions import Transcription
from phonograde_common.errors import InputError

WRITTEN_WORD = re.compile(r"(?:\{[^{}]*\}|\S)+")


@dataclass(eq=False, slots=True)
class WrittenWord:
    """What stands between two spaces of a prompt. It may be said as several words, as "$5" is."""

    text: str
    start: int
    end: int
    gradation: float | None = None  # the mean of the reliable ratings
    grades: dict[str, int] = field(default_factory=dict)  # those ratings, by rater
    transcription: Transcription | None = None
    marks: Marks | None = None

    @property
    def labelled(self) -> bool:
        return bool(self.gradation or self.transcription or self.marks)


@dataclass(eq=False)
class Utterance:
    id: str
    row: Row
    speaker: str
    age: float | None
    words: list[WrittenWord]


def read_corpus(path: Path) -> list[Utterance]:
    """An utterance with no `speaker` is taken to have one of its own."""
    utterances: dict[str, Utterance] = {}
    for row in progress(read_manifest(path), "Reading the manifest"):
        if row.problem:
            raise InputError(row.problem)
        name = str(row.id).strip()
        where = f"{path}: utterance {name[:40]!r}"
        if name in utterances:
            raise InputError(f"{where} is listed twice")
        words = [
            WrittenWord(match[0], *match.span())
            for match in WRITTEN_WORD.finditer(row.text)
            if re.search(r"[^\W_]|[&+=@%]", match[0])
        ]
        if row.fields.get("words"):
            _read_marks(words, row.fields["words"], where)
        speaker = row.fields.get("speaker")
        speaker = f"of {name}" if speaker in (None, "") else str(speaker).strip()
        utterances[name] = Utterance(name, row, speaker, _age(row.fields.get("age"), where), words)
    return list(utterances.values())


def _age(value: Any, where: str) -> float | None:
    if value in (None, ""):
        return None
    if not re.fullmatch(r"\d{1,3}(\.\d+)?", str(value).strip()):
        raise InputError(f"{where}: 'age' must be a number of years, not {str(value)[:40]!r}")
    return float(value)


def _read_marks(words: list[WrittenWord], entries: Any, where: str) -> None:
    if not isinstance(entries, list) or len(entries) != len(words):
        raise InputError(f"{where}: 'words' must list the {len(words)} words of 'text'")
    for position, (word, entry) in enumerate(zip(words, entries, strict=True), 1):
        reading = "accuracy", "a list of marks from 0 to 10"
        try:
            marks = enumerate(entry.get("accuracy", []), 1)
            word.grades = {f"expert {n}": grade_of_accuracy(float(mark)) for n, mark in marks}
            reading = "gradation", "a number from 1 to 4"
            if (gradation := entry.get("gradation")) is not None or word.grades:
                word.gradation = fmean(word.grades.values() if gradation is None else [gradation])
                if not 1 <= word.gradation <= 4:
                    raise ValueError
            reading = "phone_scores", "lists with a mark for each of 'phones'"
            if "phone_scores" in entry:
                word.marks = Marks.of(entry, where)
        except ValueError, TypeError, KeyError, AttributeError, OverflowError:
            problem = f"{reading[0]!r} must be {reading[1]}"
            raise InputError(f"{where}, word {position}: {problem}") from None


def _loose(name: str) -> str:
    """An id as it may come back from a spreadsheet, which drops leading zeros."""
    return folded(name).lstrip("0")


def place(
    utterances: Iterable[Utterance], mentions: Iterable[Mention], what: str
) -> Iterator[tuple[Mention, WrittenWord]]:
    """The word that each mention means. Those of other utterances are passed over."""
    exact = {utterance.id: utterance for utterance in utterances}
    loose: dict[str, Utterance | None] = {}
    for name, utterance in exact.items():
        loose[_loose(name)] = None if _loose(name) in loose else utterance
    alike: defaultdict[tuple[str, str], list[Mention]] = defaultdict(list)
    for mention in dict.fromkeys(mentions):
        alike[mention.utterance, mention.spelling].append(mention)
    strangers = {}
    for (name, _), group in alike.items():
        if found := exact.get(name) or loose.get(_loose(name)):
            unnumbered = sum(not mention.position for mention in group)
            yield from ((mention, _word(found, mention, unnumbered)) for mention in group)
        else:
            strangers[name] = group[0].where
    if strangers:
        name, where = next(iter(strangers.items()))
        if len(strangers) == len({name for name, _ in alike}):
            raise InputError(f"{where}: the manifest has no {name[:40]!r}, nor any other of these")
        note(f"Left out the {what} of {len(strangers):,} utterances that the manifest lacks.")


def _word(utterance: Utterance, mention: Mention, mentioned: int) -> WrittenWord:
    text, prompt = repr(mention.text[:40]), f"the prompt of {utterance.id[:40]!r}"
    words = utterance.words
    if mention.position:
        if mention.position <= len(words):
            word = words[mention.position - 1]
            if spelling(word.text) == mention.spelling:
                return word
        raise InputError(f"{mention.where}: {text} is not word {mention.position} of {prompt}")
    same = [word for word in words if spelling(word.text) == mention.spelling]
    if not same:
        hint = ": a word's number goes in a 'position' column" if mention.text.isdecimal() else ""
        raise InputError(f"{mention.where}: {text} is not in {prompt}{hint}")
    if len(same) != mentioned:
        raise InputError(
            f"{mention.where}: {text} is listed {mentioned} time(s) and occurs {len(same)} in "
            f"{prompt}: list each occurrence once, or add a 'position' column"
        )
    return same[mention.occurrence]
