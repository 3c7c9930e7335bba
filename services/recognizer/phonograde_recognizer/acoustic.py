"""The acoustic model: chunks of audio in, a row of phone posteriors for each 40 ms out."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from phonograde_common.inference import Model
from phonograde_recognizer import metrics
from phonograde_recognizer.features import HISTORY_SAMPLES, Floats, log_mel

PROBABILITY_FLOOR = np.float32(1e-7)


@dataclass(frozen=True)
class Frames:
    probabilities: Floats  # of the blank, then of each phone
    accents: Floats  # the model's own description of the sound, for the grader


@cache
def acoustic_model() -> Model:
    return Model("acoustic", files(__package__).joinpath("data/acoustic.onnx").read_bytes())


class Listener:
    """One stream's state. Streams are never batched: int8 scales would then be shared."""

    def __init__(self) -> None:
        self.model = acoustic_model()
        self.history: Floats = np.zeros(HISTORY_SAMPLES, np.float32)
        self.state = [np.zeros(shape, np.float32) for shape in self.model.shapes[1:]]

    def hear(self, chunk: Floats) -> Frames:
        with metrics.FEATURES.time():
            mel = log_mel(np.concatenate([self.history, chunk]))
            self.history = chunk[-HISTORY_SAMPLES:]
        with metrics.MODEL.time():
            log_probs, accents, *self.state = self.model.run(mel, *self.state)
        return Frames(np.exp(log_probs) + PROBABILITY_FLOOR, accents)
