"""Puts ratings and transcriptions from their own files on the words of a corpus."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from statistics import fmean

from phonograde.tools.corpus import Utterance, place
from phonograde.tools.mentions import Mention, spelling
from phonograde.tools.output import note, progress
from phonograde.tools.ratings import read_ratings
from phonograde.tools.textgrids import read_textgrid
from phonograde.tools.transcriptions import Transcription, read_transcriptions
from phonograde.tools.worker_rank import rank_raters, reliable_ratings
from phonograde_common.errors import InputError

Transcribed = list[tuple[Mention, Transcription]]


def add_ratings(utterances: Sequence[Utterance], path: Path, min_kappa: float) -> None:
    """The reliable ratings take the place of any in the manifest."""
    ratings = read_ratings(path)
    raters = rank_raters(ratings.values(), min_kappa)
    reliable = reliable_ratings(ratings, raters)
    for utterance in utterances:
        for word in utterance.words:
            word.grades, word.gradation = {}, None
    for mention, word in place(utterances, reliable, "ratings"):
        word.grades |= reliable[mention]
        word.gradation = fmean(word.grades.values()) if word.grades else None
    if dropped := sum(not rater.reliable for rater in raters):
        note(f"Left out {dropped} of {len(raters)} raters as unreliable: see `phonograde ratings`.")


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json")


def _is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid" and not path.name.startswith(".")


def read_sources(paths: Sequence[Path], placed: bool = False) -> tuple[Transcribed, Transcribed]:
    """The words of tables, and those of TextGrids. A folder stands for the TextGrids in it."""
    grids: list[Path] = []
    rows: Transcribed = []
    for path in paths:
        if path.is_dir():
            if not (inside := sorted(filter(_is_textgrid, path.rglob("*")))):
                raise InputError(f"{path}: the folder has no .TextGrid files")
            grids += inside
        elif _is_textgrid(path):
            grids.append(path)
        else:
            rows += read_transcriptions(path, placed)
    if placed and len({path.stem for path in grids}) < len(grids):
        raise InputError("two TextGrids have the same name: name each after its utterance's id")
    words = [word for path in progress(grids, "Reading TextGrids") for word in read_textgrid(path)]
    if not rows and not words:
        raise InputError(f"{paths[0]}: no transcribed words")
    return rows, words


def add_transcriptions(utterances: Sequence[Utterance], paths: Sequence[Path]) -> None:
    rows, intervals = read_sources(paths, placed=True)
    found = _numbered(utterances, intervals)
    for mention, transcription in rows:
        if found.setdefault(mention, transcription) != transcription:
            raise InputError(f"{mention.where}: this word already has another transcription")
    for mention, word in place(utterances, found, "transcriptions"):
        word.transcription = found[mention]


def _numbered(
    utterances: Sequence[Utterance], intervals: Transcribed
) -> dict[Mention, Transcription]:
    """A TextGrid has the words that were said. Those skipped, repeated or added are left out."""
    prompts = {u.id: [spelling(word.text) for word in u.words] for u in utterances}
    takes: defaultdict[str, Transcribed] = defaultdict(list)
    for mention, transcription in intervals:
        takes[mention.utterance].append((mention, transcription))
    found: dict[Mention, Transcription] = {}
    for name, words in takes.items():
        if name not in prompts:
            found.update(words)
            continue
        matcher = SequenceMatcher(None, [m.spelling for m, _ in words], prompts[name], False)
        for said, written, size in matcher.get_matching_blocks():
            for position, (mention, transcription) in enumerate(words[said:][:size], written + 1):
                found[replace(mention, position=position, occurrence=0)] = transcription
    return found
