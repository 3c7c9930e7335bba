"""The acoustic model: chunks of audio in, a row of phone posteriors for each 40 ms out."""

from functools import cache
from importlib.resources import files
from time import perf_counter
from typing import NamedTuple

import numpy as np

from phonograde_common.inference import Model
from phonograde_recognizer import metrics
from phonograde_recognizer.features import (
    CHUNK_SAMPLES,
    HISTORY_SAMPLES,
    RING_CHUNKS,
    Floats,
    log_mel,
    power_spectra,
)


class Frames(NamedTuple):
    probabilities: Floats  # of the blank, then of each phone
    accents: Floats  # the model's own description of the sound, for the grader


@cache
def acoustic_model() -> Model:
    return Model("acoustic", files(__package__).joinpath("data/acoustic.onnx").read_bytes())


class Listener:
    """One stream's state. Streams are never batched: int8 scales would then be shared."""

    def __init__(self) -> None:
        self.model = acoustic_model()
        self.samples = np.zeros(HISTORY_SAMPLES + CHUNK_SAMPLES, np.float32)
        self.mel, _, *rings = (np.zeros(shape, np.float32) for shape in self.model.shapes)
        self.phase = np.zeros((), np.int64)
        self.frames = [np.zeros(shape, np.float32) for shape in self.model.output_shapes[:2]]
        self.step = self.model.bind([self.mel, self.phase, *rings], [*self.frames, *rings])
        self.chunks = 0

    def hear(self, chunk: Floats) -> Frames:
        self.describe(chunk)
        return self.listen()

    def describe(self, chunk: Floats) -> None:
        started = perf_counter()
        self.samples[:HISTORY_SAMPLES] = self.samples[CHUNK_SAMPLES:]
        self.samples[HISTORY_SAMPLES:] = chunk
        self.mel[:] = log_mel(power_spectra(self.samples))
        metrics.FEATURES.observe(perf_counter() - started)

    def listen(self) -> Frames:
        """Runs the model on the chunk that was last described."""
        started = perf_counter()
        self.phase.fill(self.chunks % RING_CHUNKS + RING_CHUNKS * (self.chunks >= RING_CHUNKS))
        self.chunks += 1
        self.step()
        metrics.MODEL.observe(perf_counter() - started)
        probabilities, accents = self.frames
        return Frames(probabilities.copy(), accents.copy())
