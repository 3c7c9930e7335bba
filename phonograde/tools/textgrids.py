"""Transcriptions from Praat TextGrids. The layouts are described in docs/tools.md."""

from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException

from phonograde.tools.alignment import align, column_cost, phones_in
from phonograde.tools.mentions import Mention, Mentions, spelling
from phonograde.tools.output import file_errors
from phonograde.tools.transcriptions import Transcription, transcription
from phonograde_common.errors import InputError
from phonograde_common.phones import Pronunciation
from phonograde_ern_compiler.lexicon import pronunciations

MAX_TEXTGRID_BYTES = 5_000_000
PAUSES = frozenset({"sil", "sp", "spn", "unk", "eps"})

Interval = tuple[float, float, str]


class Tier:
    def __init__(self, intervals: list[Interval]) -> None:
        self.intervals = intervals
        self.middles = [(start + end) / 2 for start, end, _ in intervals]

    def labels(self, start: float, end: float) -> list[str]:
        """Of the intervals whose middles lie in this stretch."""
        inside = slice(bisect_left(self.middles, start), bisect_left(self.middles, end))
        return [label for _, _, label in self.intervals[inside]]


def _tiers(path: Path) -> dict[str, Tier]:
    """The interval tiers, by their names in the singular."""
    with file_errors(path):
        if path.stat().st_size > MAX_TEXTGRID_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_TEXTGRID_BYTES:,} bytes")
        try:
            grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
        except PraatioException, ValueError, LookupError, TypeError, AttributeError:
            raise InputError(f"{path}: not a TextGrid in UTF-8 or UTF-16, or damaged") from None
    return {
        tier.name.strip().casefold().removesuffix("s"): Tier(list(tier.entries))
        for tier in grid.tiers
        if isinstance(tier, textgrid.IntervalTier)
    }


def read_textgrid(path: Path) -> Iterator[tuple[Mention, Transcription]]:
    """The utterance is the file's name. Words with no phones under them are passed over."""
    tiers, mentions = _tiers(path), Mentions()
    heard = tiers.get("transcribed") or tiers.get("phone")
    if "word" not in tiers or not heard:
        raise InputError(f"{path}: needs interval tiers named 'words' and 'phones'")
    paired = any("," in label for _, _, label in heard.intervals)
    expected = tiers.get("canonical") or (tiers.get("phone") if "transcribed" in tiers else None)
    for start, end, text in tiers["word"].intervals:
        if spelling(text) in PAUSES:
            continue
        where = f"{path}: {text[:40]!r} at {start:g} s"
        mention = mentions.following(path.stem, text, where)
        if not (labels := [label.split(",") for label in heard.labels(start, end)]):
            continue
        said = " ".join(parts[:2][-1] for parts in labels)
        if expected:
            canonical = " ".join(expected.labels(start, end))
        elif paired:
            canonical = " ".join(parts[0] for parts in labels)
        else:
            canonical = " ".join(_nearest(text, said, where))
        if canonical:
            yield mention, transcription(canonical, said, where)


def _nearest(text: str, said: str, where: str) -> Pronunciation:
    """The dictionary's pronunciation that is most like what was said, if it has the word."""

    def distance(canonical: Pronunciation) -> float:
        pair = canonical, transcription(" ".join(canonical), said, where).said
        return sum(column_cost(phones_in(column, pair)) for column in align(*pair))

    word = text.lower().replace("’", "'").strip('.,;:!?"“”')
    return min(pronunciations(word), key=distance, default=())
