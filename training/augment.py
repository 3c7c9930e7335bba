"""Other speeds, rooms, noises, microphones and voices, made from one recording."""

from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy.fft import dct, idct
from scipy.signal import fftconvolve, lfilter

from phonograde_recognizer.features import (
    MEL_BANDS,
    POWER_FLOOR,
    SAMPLE_RATE,
    Floats,
    log_mel,
    mel_filters,
)
from training.corpus import FULL_SCALE, Utterance, decode

HELD_OUT_NOISE = 5  # every fifth clip is left for measuring
ENVELOPE_TERMS = 30  # of a spectrum's cosine transform. The rest are the harmonics
TEMPO_HOPS = 25  # the tempo drifts from one such stretch to the next


class Augmenter:
    def __init__(self, noise_folder: Path, rng: np.random.Generator, gentle: bool = False) -> None:
        """A gentle one leaves the pitch and the tempo alone."""
        self.rng, self.gentle = rng, gentle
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
        silence = int(rng.integers(SAMPLE_RATE // (3 if rng.random() < 0.3 else 25)))
        peak = 10 ** (rng.triangular(-42, -6, 0) / 20)
        samples = samples * np.float32(peak / (np.abs(samples).max() + 1e-9))
        return np.pad(samples, (silence, 0)), stretch, silence

    @staticmethod
    def mixed(samples: Floats, noise: Floats, snr_db: float) -> Floats:
        scale = samples.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20)
        return samples + noise * np.float32(scale)

    def tempo(self, hops: int, learner: bool) -> NDArray[np.float64]:
        """Where each new hop is among the old. Natives are slowed, as learners speak slowly."""
        if self.gentle:
            return np.arange(hops, dtype=float)
        slowness = np.exp(self.rng.uniform(*((-0.35, 0.1) if learner else (0, 0.3))))
        drift = self.rng.uniform(0.8, 1.25, 2 * hops // TEMPO_HOPS + 1).repeat(TEMPO_HOPS)
        places = np.cumsum(drift / slowness)
        return np.asarray(places[places < hops])

    def voice(self, power: Floats, learner: bool) -> Floats:
        """Log-mel bands of these spectra in another voice, with some hidden."""
        if not self.gentle and self.rng.random() < 0.6:
            power = self.pitched(power, np.exp(self.rng.uniform(-0.35, 0.35 if learner else 0.6)))
        mel = log_mel(power, self.filters(learner))
        self.mask(mel)
        return mel

    @staticmethod
    def pitched(power: Floats, factor: float) -> Floats:
        """Moves the harmonics and leaves the formants."""
        logs = np.log(power + POWER_FLOOR)
        terms = dct(logs)
        terms[:, ENVELOPE_TERMS:] = 0
        envelope = idct(terms)
        bins = np.arange(power.shape[1])
        moved = (logs - envelope)[:, np.round(bins / factor).astype(int) % len(bins)]
        return np.asarray(np.exp(envelope + moved), np.float32)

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
