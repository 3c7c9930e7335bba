"""Known errors in real speech: the prompt is changed, so that what was said is now wrong."""

from dataclasses import dataclass

import numpy as np

from phonograde_common.phones import CONSONANTS, SCHWA, VOWELS, Pronunciation, unstressed

ALIKE = [
    group.split()
    for group in (
        "IY IH", "IH EH", "EH AE", "EH EY", "AE AH AA", "UW UH", "OW AO", "AW AA AY", "ER AH OW",
        "P B", "T D", "K G", "F V", "S Z", "CH JH", "P T K", "B D G", "TH S F T", "DH D Z V",
        "S SH CH", "V W B", "L R W", "M N NG", "N L",
    )
]  # fmt: skip
ENDINGS = ("T", "D", "S", "Z", "K", "L", "N", "P", "V")


@dataclass(frozen=True)
class Planted:
    expected: Pronunciation
    site: int  # 2i + 1 for phone i of `expected`, 2i for the gap before it
    said: str  # there; "-" if nothing


def plant(said: Pronunciation, rng: np.random.Generator) -> Planted | None:
    """A pronunciation one edit from `said`, unless the edit drawn would not be an error."""
    place, kind = int(rng.integers(len(said))), rng.random()
    if kind < 0.15:
        place = len(said) if rng.random() < 0.65 else place
        pool = ENDINGS if place == len(said) else (*sorted(CONSONANTS), "R", "L", SCHWA, SCHWA)
        dropped = str(rng.choice(pool))
        if dropped in said[max(place - 1, 0) : place + 1]:
            return None
        return Planted((*said[:place], dropped, *said[place:]), 2 * place + 1, "-")
    if kind < 0.35:
        weak = [n for n, phone in enumerate(said) if phone.endswith("0")]
        place = int(rng.choice(weak)) if weak and rng.random() < 0.7 else place
        rest = said[:place] + said[place + 1 :]
        if not VOWELS.intersection(map(unstressed, rest)):
            return None
        return Planted(rest, 2 * place, unstressed(said[place]))
    phone = unstressed(said[place])
    if said[place].endswith("0"):  # weak vowels vary freely
        return None
    alike = {other for group in ALIKE if phone in group for other in group}
    others = alike if alike and rng.random() < 0.5 else VOWELS if phone in VOWELS else CONSONANTS
    other = str(rng.choice(sorted(others - {phone}))) + said[place][len(phone) :]
    return Planted((*said[:place], other, *said[place + 1 :]), 2 * place + 1, phone)
