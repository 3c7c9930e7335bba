"""The recognizer's evidence for a word, checked and laid out for the head."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phonograde_common.errors import InputError
from phonograde_common.phones import SYMBOLS, phone_id
from phonograde_protos.v1.assessment_pb2 import WordHypotheses

Floats = NDArray[np.float32]
STRESS_MARKS = {"0": -1.0, "1": 1.0, "2": 0.5}


@dataclass(frozen=True)
class Heard:
    """The head's inputs for a word of n phones. Rows of `sites` are gap, phone, gap, ... gap."""

    phones: NDArray[np.int64]
    sites: Floats  # (2n + 1, 2, sounds): the posteriors, then the priors
    details: Floats  # (n, 2 + accent width): stress, seconds, then the accent vector


def read_evidence(word: WordHypotheses) -> Heard:
    evidence, count = word.evidence, len(word.expected)
    try:
        phones = np.array([phone_id(phone) for phone in word.expected], np.int64)
        sites = np.frombuffer(evidence.posteriors + evidence.priors, "<f4")
        sites = sites.reshape(2, 2 * count + 1, len(SYMBOLS)).transpose(1, 0, 2)
        accents = np.frombuffer(evidence.accents, "<f4").reshape(count, -1)
        times = evidence.times
        details = np.empty((count, 2 + accents.shape[1]), np.float32)
        details[:, 0] = [STRESS_MARKS.get(phone[-1], 0.0) for phone in word.expected]
        details[:, 1] = [times[n + 1] - times[n] for n in range(count)]
        details[:, 2:] = accents
        if not (np.isfinite(details.sum()) and 0 <= sites.min() <= sites.max() <= 1.001):
            raise ValueError
    except (ValueError, KeyError, IndexError):
        raise InputError("the evidence does not fit the expected phones") from None
    return Heard(phones, np.ascontiguousarray(sites), details)
