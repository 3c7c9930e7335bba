"""The experts' phone marks, moved between the corpus's phones and the lexicon's."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from phonograde.tools.alignment import counterparts
from phonograde_common.phones import Pronunciation

RIGHT = 2.0


def nearest(phones: Sequence[str], others: Sequence[str]) -> list[int]:
    """For each of `phones`, its place in `others`; if it has none, that of the phone before."""
    return list(accumulate((n or 0 for n in counterparts(tuple(phones), tuple(others))), max))


def phone_marks(word: dict[str, Any], phones: Pronunciation) -> list[float]:
    """The experts' mean mark, 0 to 2, for each of `phones`."""
    marks = np.mean(word["phone_scores"], axis=0)
    return [float(marks[place]) for place in nearest(phones, word["phones"])]
