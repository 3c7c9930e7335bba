"""The experts' phone marks, moved from the corpus's phones onto the lexicon's."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np

from phonograde_common.phones import Pronunciation, unstressed

RIGHT = 2.0
MISPRONOUNCED_BELOW = 1.0


def phone_marks(word: dict[str, Any], phones: Pronunciation) -> list[float]:
    """The experts' mean mark, 0 to 2, for each of `phones`.

    A phone with no counterpart in the corpus's pronunciation takes the mark of the one before.
    """
    marks = np.mean(word["phone_scores"], axis=0)
    ours, theirs = ([unstressed(phone) for phone in side] for side in (phones, word["phones"]))
    moved = []
    for _, start, end, first, last in SequenceMatcher(None, ours, theirs).get_opcodes():
        moved += [float(marks[max(0, min(first + n, last - 1))]) for n in range(end - start)]
    return moved
