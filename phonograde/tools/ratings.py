"""Ratings: who gave which grade to which word."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from phonograde.tools.agreement import GRADE_COUNT
from phonograde.tools.corpus import Utterance
from phonograde.tools.mentions import Mention, Mentions, spelling
from phonograde.tools.tables import folded, read_table
from phonograde_common.errors import InputError

COLUMNS = ("rater", "utterance", "word", "grade")
NOT_RATED = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})

Ratings = dict[Mention, dict[str, int]]  # each word's grades, by rater


def read_ratings(path: Path) -> Ratings:
    """Names that differ only in case or spacing are one rater. Ungraded rows are passed over."""
    ratings: defaultdict[Mention, dict[str, int]] = defaultdict(dict)
    mentions, names = Mentions(), dict[str, str]()
    for record in read_table(path, COLUMNS, ["position"]):
        rater = record.need("rater")
        rater = names.setdefault(folded(rater), rater)
        mention = mentions.read(record, rater)
        grades = ratings[mention]
        if record.get("grade").casefold() not in NOT_RATED:
            grade = record.whole_number("grade", 1, GRADE_COUNT)
            if grades.setdefault(rater, grade) != grade:
                raise record.error(f"{rater[:40]!r} has already given this word another grade")
    _check_repeats(ratings, mentions)
    if not any(ratings.values()):
        raise InputError(f"{path}: no ratings below the header")
    return dict(ratings)


def _check_repeats(ratings: Ratings, mentions: Mentions) -> None:
    """Without positions, a rater who lists one "the" of two may mean either."""
    repeats = {(word.utterance, word.spelling): word for word in ratings if word.occurrence}
    for (rater, utterance, spelt), count in mentions.seen.items():
        if (last := repeats.get((utterance, spelt))) and count <= last.occurrence:
            raise InputError(
                f"{last.where}: {last.text[:40]!r} is listed again, but {rater[:40]!r} lists it "
                "less often: remove the repeat, or add a 'position' column"
            )


def ratings_of(utterances: Iterable[Utterance]) -> Ratings:
    """The experts' grades in a manifest."""
    return {
        Mention(utterance.id, spelling(word.text), n, 0, word.text, ""): word.grades
        for utterance in utterances
        for n, word in enumerate(utterance.words, 1)
        if word.grades
    }
