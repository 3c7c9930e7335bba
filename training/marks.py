"""The experts' phone marks, moved between the corpus's phones and the lexicon's."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from phonograde_common.phones import Pronunciation, unstressed

RIGHT = 2.0


def counterparts(phones: Sequence[str], others: Sequence[str]) -> list[int]:
    """For each of `phones`, its place in `others`; if it has none, that of the phone before."""
    ours, theirs = ([unstressed(phone) for phone in side] for side in (phones, others))
    return [
        max(0, min(first + n, last - 1))
        for _, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes()
        for n in range(end - start)
    ]


def phone_marks(word: dict[str, Any], phones: Pronunciation) -> list[float]:
    """The experts' mean mark, 0 to 2, for each of `phones`."""
    marks = np.mean(word["phone_scores"], axis=0)
    return [float(marks[place]) for place in counterparts(phones, word["phones"])]
