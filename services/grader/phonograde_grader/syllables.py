"""A word's syllables, their scores and their stress."""

from functools import lru_cache
from itertools import pairwise

from phonograde_common.phones import VOWELS, Pronunciation, unstressed
from phonograde_grader.head import Opinion
from phonograde_protos.v1.assessment_pb2 import Word

# The clusters that may open an English syllable. So may any one consonant but NG.
CLUSTERS = frozenset(
    f"{first} {last}"
    for last, firsts in {
        "R": "P,B,T,D,K,G,F,TH,SH,S P,S T,S K",
        "L": "P,B,K,G,F,S,S P",
        "W": "T,K,G,S,S K",
        "Y": "P,B,K,G,F,V,M,HH,S P,S K",
        **dict.fromkeys(("P", "T", "K"), "S"),
    }.items()
    for first in firsts.split(",")
)
WRONG_STRESS_LOGITS = 3.0  # by which another vowel must beat the expected one


def syllable_starts(phones: Pronunciation) -> tuple[int, ...]:
    """Consonants between two vowels go to the second, as far as English allows."""
    vowels = [n for n, phone in enumerate(phones) if unstressed(phone) in VOWELS]
    starts = [0]
    for before, vowel in pairwise(vowels):
        start = vowel - (vowel > before + 1 and phones[vowel - 1] != "NG")
        while start > before + 1 and " ".join(phones[start - 1 : vowel]) in CLUSTERS:
            start -= 1
        starts.append(start)
    return tuple(starts)


@lru_cache(maxsize=4096)
def _syllables(phones: Pronunciation) -> list[tuple[int, int, int, bool]]:
    """Where each starts and stops, its vowel, and whether it has the main stress."""
    return [
        (
            first,
            stop,
            next((n for n in range(first, stop) if unstressed(phones[n]) in VOWELS), first),
            any(phone.endswith("1") for phone in phones[first:stop]),
        )
        for first, stop in pairwise((*syllable_starts(phones), len(phones)))
    ]


def stress_misplaced(word: Word) -> bool:
    return any(each.stress_heard and not each.stress_expected for each in word.syllables)


def add_syllables(word: Word, opinion: Opinion) -> None:
    heard = opinion.heard
    syllables = _syllables(heard.phones)
    strengths = [
        opinion.stress_logits[vowel] + WRONG_STRESS_LOGITS * expected
        for _, _, vowel, expected in syllables
    ]
    for first, stop, _, expected in syllables:
        word.syllables.add(
            first_phone=first,
            phone_count=stop - first,
            score=round(sum(opinion.phone_scores[first:stop]) / (stop - first), 1),
            start=heard.times[first],
            end=heard.times[stop],
            stress_expected=expected,
        )
    if any(expected for *_, expected in syllables):
        word.syllables[strengths.index(max(strengths))].stress_heard = True
