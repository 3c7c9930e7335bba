"""Other speeds, rooms, noises, microphones and voices, made from one recording."""

from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve, lfilter

from phonograde_recognizer.features import MEL_BANDS, SAMPLE_RATE, Floats, mel_filters
from training.corpus import FULL_SCALE, Utterance, decode

HELD_OUT_NOISE = 5  # every fifth clip is left for measuring


class Augmenter:
    def __init__(self, noise_folder: Path, rng: np.random.Generator) -> None:
        self.rng = rng
        paths = sorted(noise_folder.glob("*.opus"))
        self.noises = [decode(path) for n, path in enumerate(paths) if n % HELD_OUT_NOISE]

    def speechless(self) -> Utterance:
        """A second or two of background sound, coloured noise or tones."""
        rng = self.rng
        length = int(rng.uniform(1, 2.5) * SAMPLE_RATE)
        kind = rng.random()
        if kind < 0.7:
            noise = self.noises[rng.integers(len(self.noises))]
            sound = np.resize(np.roll(noise, rng.integers(len(noise))), length).astype(float)
        elif kind < 0.85:
            sound = lfilter([1], [1, -rng.uniform(0, 0.99)], rng.normal(size=length))
        else:
            hertz = np.geomspace(50, 4000, 500)[rng.integers(500)] * np.arange(
                1, rng.integers(2, 5)
            )
            sound = np.sin(np.outer(np.arange(length), 2 * np.pi * hertz / SAMPLE_RATE)).sum(1)
        samples = (sound / (np.abs(sound).max() + 1e-9) * (FULL_SCALE - 1)).astype(np.int16)
        return Utterance({"text": ""}, samples, validation=False)

    def waveform(self, samples: Floats) -> tuple[Floats, float, int]:
        """The new samples, the factor by which they were slowed, and the samples put in front."""
        rng = self.rng
        stretch = rng.integers(88, 113) / 100 if rng.random() < 0.7 else 1.0
        if stretch != 1:
            samples = soxr.resample(samples, 100, round(100 * stretch), "LQ")
        if rng.random() < 0.15:
            seconds = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
            room = rng.normal(size=len(seconds)) * 1000 ** (-seconds / rng.uniform(0.1, 0.6))
            room *= rng.uniform(0.1, 0.8) / np.linalg.norm(room)
            room[0] = 1
            samples = fftconvolve(samples, room.astype(np.float32))[: len(samples)]
        if rng.random() < 0.3:
            noise = self.noises[rng.integers(len(self.noises))].astype(np.float32)
            noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
            samples = self.mixed(samples, noise, rng.uniform(8, 35))
        if rng.random() < 0.4:
            hiss = rng.standard_normal(len(samples), np.float32)
            samples = self.mixed(samples, hiss, rng.uniform(20, 60))
        if rng.random() < 0.06:
            samples = soxr.resample(soxr.resample(samples, 2, 1), 1, 2)
        silence = int(rng.integers(SAMPLE_RATE // 3)) if rng.random() < 0.3 else 0
        peak = 10 ** (rng.triangular(-42, -6, 0) / 20)
        samples = samples * np.float32(peak / (np.abs(samples).max() + 1e-9))
        return np.pad(samples, (silence, 0)), stretch, silence

    @staticmethod
    def mixed(samples: Floats, noise: Floats, snr_db: float) -> Floats:
        scale = samples.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20)
        return samples + noise * np.float32(scale)

    def filters(self, learner: bool) -> Floats:
        """Mel filters for another vocal tract and microphone. Native adults lean to children."""
        warp = self.rng.uniform(0.9, 1.1) if learner else self.rng.uniform(0.9, 1.25)
        knots = self.rng.normal(0, 3.5, 6)
        decibels = np.interp(np.linspace(0, 5, MEL_BANDS), np.arange(6), knots)
        return np.asarray(mel_filters(warp) * 10 ** (decibels / 10), np.float32)

    def mask(self, mel: Floats) -> None:
        """Flattens two runs of bands, and a few moments too short to hide a phone."""
        for _ in range(2):
            low = self.rng.integers(MEL_BANDS)
            bands = mel[:, low : low + self.rng.integers(1, 11)]
            bands[:] = bands.mean()
        for start in self.rng.integers(len(mel), size=len(mel) // 80):
            mel[start : start + self.rng.integers(1, 6)] = mel.mean(0)
