"""A word's syllables, their scores and their stress."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from phonograde_common.phones import VOWELS, Pronunciation, unstressed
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


@lru_cache(maxsize=4096)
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


def add_syllables(word: Word, stress_logits: Sequence[float]) -> None:
    phones = tuple(phone.expected for phone in word.phones)
    strengths = []
    for first, stop in pairwise((*syllable_starts(phones), len(phones))):
        own = word.phones[first:stop]
        expected = any(phone.endswith("1") for phone in phones[first:stop])
        word.syllables.add(
            first_phone=first,
            phone_count=stop - first,
            score=round(sum(phone.score for phone in own) / len(own), 1),
            start=own[0].start,
            end=own[-1].end,
            stress_expected=expected,
        )
        vowel = next((n for n in range(first, stop) if unstressed(phones[n]) in VOWELS), first)
        strengths.append(stress_logits[vowel] + WRONG_STRESS_LOGITS * expected)
    if any(syllable.stress_expected for syllable in word.syllables):
        word.syllables[strengths.index(max(strengths))].stress_heard = True
