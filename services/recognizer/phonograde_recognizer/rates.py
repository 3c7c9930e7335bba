"""Finds out whether a take fails only because its declared sample rate is wrong."""

import numpy as np
import soxr

from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer.acoustic import Listener
from phonograde_recognizer.features import CHUNK_SAMPLES, SAMPLE_RATE, Floats
from phonograde_recognizer.script import Script
from phonograde_recognizer.take import Take

# Real over declared rates, among the usual ones. The model copes with a tenth more or less.
FACTORS = (3, 1 / 3, 2, 1 / 2, 1.45, 1 / 1.45)
KEPT_CHUNKS = 40
PROBE_CHUNKS = 14
QUIET = 0.003  # the peak below which a leading chunk is not worth keeping
HALF_SCALE = np.float32(1 << 14)  # of 16 bits, as resampling may overshoot
BETTER_BY = 0.2  # in the share of phones that are right
LEAST_PHONES, LEAST_SHARE = 5, 0.6  # of six tries, one may fit another sentence fairly well


class RateProbe:
    """Keeps the first seconds of sound, to play them again at other speeds."""

    def __init__(self) -> None:
        self.chunks: list[np.typing.NDArray[np.int16]] = []

    def add(self, chunk: Floats) -> None:
        if len(self.chunks) < KEPT_CHUNKS and (self.chunks or chunk.max() > QUIET):
            self.chunks.append((chunk * HALF_SCALE).astype(np.int16))

    def factor(self, script: Script, share: float) -> float | None:
        """The real rate over the declared one, if that fits the prompt far better than `share`."""
        if not self.chunks:
            return None
        samples = np.concatenate(self.chunks) / HALF_SCALE
        shares = {}
        for factor in FACTORS:
            heard = samples[: int(PROBE_CHUNKS * CHUNK_SAMPLES * factor)]
            heard = soxr.resample(heard, SAMPLE_RATE * factor, SAMPLE_RATE, "LQ")
            take = Take(script, AssessConfig(hypotheses_only=True, nbest=1))
            listener = Listener()
            for chunk in np.pad(heard, (0, -len(heard) % CHUNK_SAMPLES)).reshape(-1, CHUNK_SAMPLES):
                list(take.advance(listener.hear(chunk)))
            list(take.finish())
            fit = take.fit
            if fit.share >= LEAST_SHARE and fit.right >= min(LEAST_PHONES, 0.8 * fit.prompted):
                shares[factor] = fit.share
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best and shares[best] > share + BETTER_BY else None
