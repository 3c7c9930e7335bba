"""Results as files for other programs: a TextGrid for Praat, a CSV for spreadsheets."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from praatio.textgrid import IntervalTier, PointTier, Textgrid

from phonograde.results import SCORES, status_name
from phonograde.tools.output import file_errors, write_table
from phonograde_protos.v1.assessment_pb2 import READING_READ, STATUS_OK, Result, Word

Interval = tuple[float, float, str]

COLUMNS = ("id", "status", *SCORES, "seconds", "words", "to_fix", "omitted", "feedback", "message")


def write_textgrid(path: str | PathLike[str], result: Result) -> None:
    """An ungraded take has the same tiers, with no words in them."""
    words = [word for word in result.words if word.reading == READING_READ]
    phones = [phone for word in words for phone in word.phones]
    tiers: dict[str, list[Interval]] = {
        "words": [(word.start, word.end, word.text) for word in words],
        "grades": [(word.start, word.end, str(word.grade)) for word in words],
        "phones": [(phone.start, phone.end, phone.expected) for phone in phones],
        "heard": [(phone.start, phone.end, phone.heard) for phone in phones],
        "extras": [(extra.start, extra.end, extra.text or "extra") for extra in result.extras],
    }
    end = max(result.audio_seconds, 0.01, *(end for tier in tiers.values() for _, end, _ in tier))
    grid = Textgrid(0, end)
    for name, intervals in tiers.items():
        grid.addTier(IntervalTier(name, list(_disjoint(intervals)), 0, end))
    added = dict(point for word in words for point in _insertions(word))
    grid.addTier(PointTier("insertions", sorted(added.items()), 0, end))
    with file_errors(Path(path)):
        grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def _disjoint(intervals: list[Interval]) -> Iterator[Interval]:
    """Praat allows neither overlaps nor intervals of no length."""
    reached = 0.0
    for start, end, label in sorted(intervals):
        if end > (start := max(start, reached)):
            yield start, end, label
            reached = end


def _insertions(word: Word) -> Iterator[tuple[float, str]]:
    edges = [*(phone.start for phone in word.phones), word.end]
    return ((edges[insertion.index], insertion.heard) for insertion in word.insertions)


def write_csv(path: str | PathLike[str], results: Iterable[tuple[object, Result]]) -> None:
    """A row for each id and its result. No cell can run as a formula."""
    write_table(Path(path), COLUMNS, (_row(name, result) for name, result in results))


def _row(name: object, result: Result) -> list[object]:
    graded = result.status == STATUS_OK
    words = result.words if graded else []
    return [
        str(name).strip(),
        status_name(result),
        *(getattr(result.scores, score) if graded else "" for score in SCORES),
        round(result.audio_seconds, 2),
        " ".join(word.text for word in result.words),
        ", ".join(f"{word.text} ({word.grade})" for word in words if word.grade > 1),
        ", ".join(word.text for word in words if word.reading != READING_READ),
        " | ".join(remark.message for remark in result.feedback),
        result.message.strip(),
    ]
