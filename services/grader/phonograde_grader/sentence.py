"""The scores of a whole reading, from its words' grades and timing."""

from collections.abc import Sequence
from itertools import pairwise
from math import log
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from phonograde_grader.evidence import Floats
from phonograde_protos.v1.assessment_pb2 import Extra, Pace, Word

NAMES = ("accuracy", "fluency", "prosody", "total")
LONGEST_PAUSE_SECONDS = 1.5  # a longer one costs no more
HESITATION_SECONDS = 0.2
PAUSE_SECONDS = 0.3


def pace(read: Sequence[Word], extras: Sequence[Extra]) -> Pace:
    first, last = min(word.start for word in read), max(word.end for word in read)
    parts: list[Word | Extra] = [*read, *extras]
    times = sorted((part.start, part.end) for part in parts if first <= part.start < last)
    pauses = [b[0] - a[1] for a, b in pairwise(times) if b[0] - a[1] >= PAUSE_SECONDS]
    return Pace(
        words_per_minute=round(60 * len(read) / (last - first), 1) if last > first else 0,
        pauses=len(pauses),
        pause_seconds=round(sum(pauses), 2),
        repeats=len(extras),
    )


def sentence_features(
    read: Sequence[Word], extras: Sequence[Extra], sums: Floats
) -> NDArray[np.float64]:
    """Means and shares only, so that a passage scores like its sentences."""
    times = sorted((word.start, word.end) for word in read)
    pauses = [min(max(b[0] - a[1], 0), LONGEST_PAUSE_SECONDS) for a, b in pairwise(times)] or [0.0]
    speaking = max(sum(end - start for start, end in times), 0.01)
    phones = sums[1] / sums[0] * len(read)
    extra = sum(max(extra.end - extra.start, 0) for extra in extras)
    return np.array([
        1.0,
        fmean(word.accuracy for word in read) / 100,
        fmean(word.gradation for word in read),
        fmean(min(max(word.gradation - 2, 0), 1) for word in read),
        min(max(log(speaking / phones), -2.7), -1.0),
        min(max(log((speaking + sum(pauses)) / phones), -2.7), -0.5),
        fmean(pauses),
        fmean(pause > HESITATION_SECONDS for pause in pauses),
        min(extra / speaking, 0.5),
        *(sums[2:] / sums[0]),
    ])  # fmt: skip
