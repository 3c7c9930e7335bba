"""The system's results for a corpus: decoded now, or saved by `assess --manifest --json`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from phonograde.results import status_name
from phonograde.tools.corpus import Utterance, WrittenWord
from phonograde.tools.output import file_errors, note, progress
from phonograde_common.errors import InputError
from phonograde_common.prompts import parse_prompt
from phonograde_grader.equation import rule_probabilities
from phonograde_protos.v1.assessment_pb2 import (
    READING_READ,
    STATUS_OK,
    Reading,
    Result,
    Status,
    Versions,
    Word,
)

MAX_LINE_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Assessed:
    """A written word that was read and graded."""

    utterance: Utterance
    written: WrittenWord
    spoken: list[Word]

    @property
    def gradation(self) -> float:
        return fmean(word.gradation for word in self.spoken)

    @property
    def rules(self) -> dict[str, float]:
        """The probability that each rule applied, averaged as the gradation is."""
        row = rule_probabilities(hypothesis for word in self.spoken for hypothesis in word.nbest)
        return {rule: probability / len(self.spoken) for rule, probability in row.items()}


@dataclass(frozen=True)
class Assessments:
    words: list[Assessed]
    versions: Versions
    statuses: Counter[str]  # of the utterances


def read_results(path: Path, utterances: Sequence[Utterance]) -> list[Result]:
    """The result of each utterance, in order. The file may hold others too."""
    wanted = {utterance.id for utterance in utterances}
    results: dict[str, Result] = {}
    with file_errors(path), path.open(encoding=_encoding(path), errors="replace") as file:
        lines = iter(lambda: file.readline(MAX_LINE_BYTES), "")
        for number, line in enumerate(progress(lines, "Reading results", len(wanted)), 1):
            try:
                fields = json.loads(line) if line.strip() else None
                if fields is not None and (name := str(fields["id"]).strip()) in wanted:
                    results[name] = _result(fields)
            except ValueError, KeyError, TypeError, AttributeError, RecursionError:
                problem = "not a result of `phonograde assess --manifest FILE --json`"
                raise InputError(f"{path}:{number}: {problem}") from None
    if missing := [utterance.id for utterance in utterances if utterance.id not in results]:
        raise InputError(
            f"{path}: no result for {missing[0][:40]!r} ({len(missing):,} are missing): "
            "assess the whole manifest"
        )
    return [results[utterance.id] for utterance in utterances]


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))


def _result(fields: dict[str, Any]) -> Result:
    """Only what the tools use, built directly: protobuf's JSON parser is far slower."""
    words = [
        Word(
            text=word["text"],
            text_start=word["text_start"],
            text_end=word["text_end"],
            reading=Reading.Value(word["reading"]),
            gradation=word["gradation"],
            phones=word["phones"],
            insertions=word["insertions"],
            nbest=word["nbest"],
        )
        for word in fields["words"]
        if "gradation" in word
    ]
    status = Status.Value(fields["status"])
    return Result(
        status=status, message=fields["message"], words=words, versions=fields.get("versions")
    )


def gather(utterances: Sequence[Utterance], results: Iterable[Result]) -> Assessments:
    """Words that were omitted, and takes that were refused, have no grade and are left out."""
    words: list[Assessed] = []
    statuses: Counter[str] = Counter()
    versions, first_refusal = None, ""
    for utterance, result in zip(utterances, results, strict=True):
        statuses[status_name(result)] += 1
        if result.status != STATUS_OK:
            first_refusal = first_refusal or f"{utterance.id[:40]!r}: {result.message}"
            continue
        versions = versions or result.versions
        if result.versions != versions:
            raise InputError(
                f"the result for {utterance.id[:40]!r} is from another model, rule pack or grader "
                "than those before it: assess the whole manifest again"
            )
        words += _words(utterance, result)
    if not versions:
        raise InputError(f"no utterance could be graded; the first, {first_refusal}")
    if refused := len(utterances) - statuses["ok"]:
        note(f"{refused:,} of {len(utterances):,} takes have no grades; the first, {first_refusal}")
    return Assessments(words, versions, statuses)


def _words(utterance: Utterance, result: Result) -> Iterator[Assessed]:
    read = [word for word in result.words if word.reading == READING_READ]
    spans = {(token.start, token.end) for token in parse_prompt(utterance.row.text)}
    if any((word.text_start, word.text_end) not in spans for word in read):
        raise InputError(f"the result for {utterance.id[:40]!r} is for another prompt")
    for written in utterance.words:
        spoken = [w for w in read if w.text_start < written.end and written.start < w.text_end]
        if spoken:
            yield Assessed(utterance, written, spoken)
