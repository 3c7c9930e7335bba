"""The recognizer's evidence for a word, checked and laid out for the head."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonograde_common.errors import InputError
from phonograde_common.phones import NO_PHONE, SYMBOLS, Pronunciation, phone_id
from phonograde_protos.v1.assessment_pb2 import WordHypotheses

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
SOUNDS = len(SYMBOLS)
STRESS_MARKS = {"0": -1.0, "1": 1.0, "2": 0.5}
SHARES = 4  # at a site: right, wrong, dropped, and right with the rules' priors
LONGEST_PHONE_SECONDS = 0.6
MAX_PHONES = 200


class Inputs(NamedTuple):
    """The head's, a row for each expected phone. Three sites are its own and the gaps round it."""

    shares: Floats  # of the three sites, as logarithms
    phones: Floats  # the wrong sounds at the three sites, then what was expected
    sound: Floats  # the phone's length, then its accent vector
    neighbours: Ids  # the rows before and after it, and its own; an edge is its own neighbour


class Heard(NamedTuple):
    phones: Pronunciation
    expected: list[int]  # the same, as ids
    times: list[float]
    posteriors: Floats  # rows are gap, phone, gap, ... gap
    inputs: Inputs


class _Layout(NamedTuple):
    expected: list[int]
    right: NDArray[np.bool_]  # (sites, sounds)
    sites: Ids  # each phone's three
    identity: Floats  # which phone, its stress, and whether it is first or last
    neighbours: Ids


@lru_cache(maxsize=2048)
def _layout(phones: Pronunciation) -> _Layout:
    expected, count = list(map(phone_id, phones)), len(phones)
    right = np.zeros((2 * count + 1, SOUNDS), np.bool_)
    right[::2, NO_PHONE] = right[range(1, 2 * count, 2), expected] = True
    marks = [(STRESS_MARKS.get(p[-1], 0), n == 0, n == count - 1) for n, p in enumerate(phones)]
    return _Layout(
        expected,
        right,
        np.array([(2 * n, 2 * n + 1, 2 * n + 2) for n in range(count)]),
        np.concatenate([right[1::2], marks], 1, dtype=np.float32),
        np.array([(max(n - 1, 0), n, min(n + 1, count - 1)) for n in range(count)]),
    )


def read_evidence(word: WordHypotheses) -> Heard:
    evidence, phones = word.evidence, tuple(word.expected[:])
    count, times = len(phones), evidence.times[:]
    try:
        if not 0 < count <= MAX_PHONES:
            raise ValueError
        layout = _layout(phones)
        both = np.frombuffer(evidence.posteriors + evidence.priors, "<f4")
        posteriors, priors = both.reshape(2, *layout.right.shape)
        lengths = [
            [4 * min(max(times[n + 1] - times[n], 0), LONGEST_PHONE_SECONDS)] for n in range(count)
        ]
        accents = np.frombuffer(evidence.accents, "<f4").reshape(count, -1)
        sound = np.concatenate([lengths, accents], 1, dtype=np.float32)
        if not (np.isfinite(sound.sum()) and 0 <= both.min() <= both.max() <= 1.001):
            raise ValueError
    except ValueError, KeyError, IndexError:
        raise InputError("the evidence does not fit the expected phones") from None

    # Dividing by the priors leaves what the audio says, whatever the rule pack.
    sounds = posteriors / (priors + 1e-9)
    sounds /= sounds.sum(1, keepdims=True) + 1e-9
    shares = np.empty((len(sounds), SHARES), np.float32)
    shares[:, 0], shares[:, 3] = sounds[layout.right], posteriors[layout.right]
    sounds[layout.right] = 0
    shares[:, 1], shares[:, 2] = sounds.sum(1), sounds[:, NO_PHONE]
    wrong = np.sqrt(sounds).take(layout.sites, 0).reshape(count, -1)
    logs = np.divide(np.log(shares + 1e-5), 5, dtype=np.float32)
    inputs = Inputs(
        logs.take(layout.sites, 0).reshape(count, -1),
        np.concatenate([wrong, layout.identity], 1),
        sound,
        layout.neighbours,
    )
    return Heard(phones, layout.expected, times, posteriors, inputs)
