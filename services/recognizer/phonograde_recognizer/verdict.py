"""Whether a take can be graded at all."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from phonograde_recognizer.features import Floats

SPEECH_PHONES = 3
SHORT_TAKE_PHONES = 3
LEAST_JUDGED = 8  # phones, so that one lucky word of a long prompt proves nothing
ON_PROMPT_SHARE = 0.4  # some other sentence gets about a quarter of its phones right by chance
CLEAR_SHARE = 0.8
RUSHED_PHONE_SECONDS, RUSHED_SHARE = 0.12, 0.65
FLAT_TOP = 0.95  # of a chunk's peak
CLIPPED_FROM = 0.55  # the share of the energy in flat tops

NO_SPEECH = "No speech was heard. Check the microphone, then read the prompt aloud."
NO_WORDS = "No English words were heard. Check the microphone, then speak."
OFF_PROMPT = "That did not sound like the prompt. Read the words that are shown."
CLIPPED = "The recording is too loud and distorted. Lower the input level or move back."
WRONG_RATE = (
    "The speech plays about {factor:.2g} times too {direction}: "
    "the audio's real sample rate is not the one declared."
)


@dataclass(frozen=True)
class Fit:
    """Counts of phones, and their time."""

    heard: int
    prompted: int
    attempted: int  # in the words that were read
    right: float  # of those
    repeated: float  # right, in attempts that did not count
    seconds: float  # that the words took

    @property
    def speech(self) -> bool:
        return self.heard >= min(SPEECH_PHONES, self.prompted / 2)

    @property
    def judged(self) -> float:
        return max(self.heard - self.repeated, self.attempted, min(self.prompted, LEAST_JUDGED))

    @property
    def share(self) -> float:
        return self.right / self.judged

    @property
    def on_prompt(self) -> bool:
        """A take of a few phones is graded even if all are wrong: it cannot show another text."""
        needed = min(ON_PROMPT_SHARE * self.judged, (self.judged - SHORT_TAKE_PHONES) / 2)
        amid_talk = self.prompted >= LEAST_JUDGED and self.right >= CLEAR_SHARE * self.prompted
        return self.speech and self.attempted > 0 and (self.right >= needed or amid_talk)

    @property
    def doubtful(self) -> bool:
        """Whether to suspect the sample rate. Speech at double speed can still fit fairly well."""
        rushed = self.seconds < RUSHED_PHONE_SECONDS * self.attempted
        return not self.on_prompt or self.share < (RUSHED_SHARE if rushed else ON_PROMPT_SHARE)


@njit(cache=True, nogil=True)
def _energies(chunk: Floats) -> tuple[float, float]:
    """Of all the samples, and of those near either extreme."""
    total = squares = flat_energy = 0.0
    lowest = highest = chunk[0]
    for n in range(len(chunk)):
        total, squares = total + chunk[n], squares + np.float64(chunk[n]) ** 2
        lowest, highest = min(lowest, chunk[n]), max(highest, chunk[n])
    mean = total / len(chunk)
    for n in range(len(chunk)):
        if not FLAT_TOP * lowest < chunk[n] < FLAT_TOP * highest:
            flat_energy += (chunk[n] - mean) ** 2
    return max(squares - total * mean, flat_energy), flat_energy


class ClippingMeter:
    """Finds flat tops at any level, as a clipped take may have been turned down since."""

    def __init__(self) -> None:
        self.energy = self.flat_energy = 0.0

    def add(self, chunk: Floats) -> None:
        energy, flat_energy = _energies(chunk)
        self.energy += energy
        self.flat_energy += flat_energy

    @property
    def clipped(self) -> bool:
        return self.flat_energy > CLIPPED_FROM * self.energy
