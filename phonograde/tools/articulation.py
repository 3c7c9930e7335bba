"""How far apart two phones are, by their articulatory features."""

from functools import cache
from typing import NamedTuple

from phonograde_common.phones import unstressed

UNKNOWN = "?"  # a sound that was wrong, with no more said about it

GAP_COST = 7.0  # of an insertion or a deletion, as in the CAPT paper
UNKNOWN_COST = 6.0
# Just over a deletion and an insertion, so that a vowel never stands for a stop or a fricative.
ACROSS_CLASSES_COST = 2 * GAP_COST + 1
SEMIVOWEL_COST = 4.0


class Vowel(NamedTuple):
    height: float  # 0 open to 3 close
    backness: float  # 0 front to 2 back
    rounded: int = 0
    tense: int = 0
    front_glide: int = 0
    back_glide: int = 0
    rhotic: int = 0


class Consonant(NamedTuple):
    place: float  # 0 lips, 1 teeth, 2 ridge, 3 behind the ridge, 4 palate, 5 velum, 6 glottis
    stricture: int  # 0 stop, 1 affricate, 2 fricative, 3 approximant
    voiced: int = 0
    nasal: int = 0
    lateral: int = 0
    sibilant: int = 0


VOWEL_WEIGHTS = Vowel(1.5, 1.5, 1, 1, 1, 1, 2)
CONSONANT_WEIGHTS = Consonant(1.0, 1, 1, 2, 1, 1)

VOWELS = {
    "IY": Vowel(3, 0, tense=1),
    "IH": Vowel(2.5, 0.25),
    "EY": Vowel(2, 0, tense=1, front_glide=1),
    "EH": Vowel(1.25, 0),
    "AE": Vowel(0.25, 0),
    "AH": Vowel(1.25, 1.25),
    "ER": Vowel(1.5, 1, rhotic=1),
    "AA": Vowel(0, 1.75, tense=1),
    "AY": Vowel(0, 1, tense=1, front_glide=1),
    "AW": Vowel(0, 1, tense=1, back_glide=1),
    "AO": Vowel(1, 2, rounded=1, tense=1),
    "OY": Vowel(1, 2, rounded=1, tense=1, front_glide=1),
    "OW": Vowel(2, 2, rounded=1, tense=1, back_glide=1),
    "UH": Vowel(2.5, 1.75, rounded=1),
    "UW": Vowel(3, 2, rounded=1, tense=1),
}
VOICELESS = {
    "P": Consonant(0, 0),
    "T": Consonant(2, 0),
    "K": Consonant(5, 0),
    "CH": Consonant(3, 1, sibilant=1),
    "F": Consonant(0.5, 2),
    "TH": Consonant(1, 2),
    "S": Consonant(2, 2, sibilant=1),
    "SH": Consonant(3, 2, sibilant=1),
    "HH": Consonant(6, 2),
}
VOICED_TWINS = {
    "B": "P",
    "D": "T",
    "G": "K",
    "JH": "CH",
    "V": "F",
    "DH": "TH",
    "Z": "S",
    "ZH": "SH",
}
CONSONANTS = {
    **VOICELESS,
    **{phone: VOICELESS[twin]._replace(voiced=1) for phone, twin in VOICED_TWINS.items()},
    "M": Consonant(0, 0, voiced=1, nasal=1),
    "N": Consonant(2, 0, voiced=1, nasal=1),
    "NG": Consonant(5, 0, voiced=1, nasal=1),
    "W": Consonant(0, 3, voiced=1),
    "L": Consonant(2, 3, voiced=1, lateral=1),
    "R": Consonant(3, 3, voiced=1),
    "Y": Consonant(4, 3, voiced=1),
}
# The vowel that each approximant comes near to: a dark L is almost an O.
AS_VOWEL = {"W": "UW", "Y": "IY", "R": "ER", "L": "OW"}


def _apart(a: tuple[float, ...], b: tuple[float, ...], weights: tuple[float, ...]) -> float:
    return 1 + sum(weight * abs(x - y) for x, y, weight in zip(a, b, weights, strict=True))


@cache
def cost(a: str | None, b: str | None) -> float:
    """Of aligning two phones, whatever their stress. None is a gap."""
    if a is None or b is None:
        return 0.0 if a == b else GAP_COST
    a, b = unstressed(a), unstressed(b)
    if a == b:
        return 0.0
    if UNKNOWN in (a, b):
        return UNKNOWN_COST
    if a in VOWELS and b in VOWELS:
        return _apart(VOWELS[a], VOWELS[b], VOWEL_WEIGHTS)
    if a in CONSONANTS and b in CONSONANTS:
        return _apart(CONSONANTS[a], CONSONANTS[b], CONSONANT_WEIGHTS)
    vowel, consonant = (a, b) if a in VOWELS else (b, a)
    if consonant in AS_VOWEL:
        return SEMIVOWEL_COST + cost(vowel, AS_VOWEL[consonant])
    return ACROSS_CLASSES_COST
