"""Log-mel features, as Whisper's but with a fixed floor, so that no frame depends on another."""

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SAMPLE_RATE = 16_000
WINDOW_SAMPLES = 400
HOP_SAMPLES = 160
MEL_BANDS = 80
POWER_FLOOR = 1e-8
LOG_SCALE = np.float32(1 / np.log(1e4))

# The acoustic model takes one chunk of audio at a time, and gives one frame for every four hops.
FRAME_SAMPLES = 4 * HOP_SAMPLES
FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE
CHUNK_FRAMES = 8
CHUNK_SAMPLES = CHUNK_FRAMES * FRAME_SAMPLES
LEFT_CHUNKS = 4  # how far back its attention sees
RING_CHUNKS = LEFT_CHUNKS + 1
# What the first window and the model's two convolutions need from before the chunk.
HISTORY_SAMPLES = WINDOW_SAMPLES + 2 * HOP_SAMPLES

HANN = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)


def mel_filters(warp: float = 1.0) -> Floats:
    """Slaney's triangular filters, (FFT bins, bands). `warp` scales the voice's frequencies."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))
    hertz = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE)
    hertz = np.interp(hertz, [0, 5000, SAMPLE_RATE / 2], [0, 5000 * warp, SAMPLE_RATE / 2])[:, None]
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low), np.float32)


MEL_FILTERS = mel_filters()


def power_spectra(samples: Floats) -> Floats:
    """One row for each whole window in `samples`."""
    shape = (len(samples) - WINDOW_SAMPLES) // HOP_SAMPLES + 1, WINDOW_SAMPLES
    strides = HOP_SAMPLES * samples.itemsize, samples.itemsize
    windows = np.ndarray(shape, samples.dtype, samples, strides=strides)
    return np.asarray(np.square(np.abs(scipy.fft.rfft(windows * HANN))))


@njit(cache=True, nogil=True)
def _bands(power: Floats, filters: Floats) -> Floats:
    """`power @ filters`, floored. BLAS would wake a thread on every core, and leave it spinning."""
    bands = np.full((len(power), filters.shape[1]), POWER_FLOOR, np.float32)
    for place in range(len(filters)):
        for band in range(filters.shape[1]):
            weight = filters[place, band]
            if weight > 0:
                for row in range(len(power)):
                    bands[row, band] += weight * power[row, place]
    return bands


def log_mel(power: Floats, filters: Floats = MEL_FILTERS) -> Floats:
    return np.asarray(np.log(_bands(power, filters)) * LOG_SCALE + 1, np.float32)
