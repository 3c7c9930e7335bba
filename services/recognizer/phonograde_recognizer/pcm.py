"""PCM bytes, cut anywhere, to the acoustic model's chunks."""

from collections.abc import Iterator

import numpy as np
import soxr

from phonograde_common.errors import InputError
from phonograde_protos.v1.recognizer_pb2 import ENCODING_F32, ENCODING_S16, AssessConfig
from phonograde_recognizer.features import CHUNK_SAMPLES, SAMPLE_RATE, Floats

MIN_RATE, MAX_RATE = 8_000, 48_000
MAX_AUDIO_SECONDS = 30 * 60
# The resampler always gets blocks of this length, so that its output ignores the messages' sizes.
RESAMPLED_BLOCK_SECONDS = 0.04
# The model may name a phone a little after it ends, so at least this much silence follows a take.
TRAILING_SAMPLES = SAMPLE_RATE // 8


class Pcm:
    def __init__(self, config: AssessConfig) -> None:
        self.rate = config.sample_rate or SAMPLE_RATE
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError(f"the sample rate must be {MIN_RATE} to {MAX_RATE}, not {self.rate}")
        if (config.encoding or ENCODING_S16) not in (ENCODING_S16, ENCODING_F32):
            raise InputError("the encoding must be ENCODING_S16 or ENCODING_F32")
        self.type = np.dtype("<f4" if config.encoding == ENCODING_F32 else "<i2")
        self.resampler = None
        self.block_bytes = CHUNK_SAMPLES * self.type.itemsize
        if self.rate != SAMPLE_RATE:
            self.resampler = soxr.ResampleStream(self.rate, SAMPLE_RATE, 1)
            self.block_bytes = int(self.rate * RESAMPLED_BLOCK_SECONDS) * self.type.itemsize
        self.received = 0
        self.unread = bytearray()
        self.samples: Floats = np.zeros(0, np.float32)

    @property
    def seconds(self) -> float:
        return self.received // self.type.itemsize / self.rate

    @property
    def lacking(self) -> int:
        """The bytes that must come before `feed` can give another chunk."""
        return self.block_bytes - len(self.unread)

    def feed(self, audio: bytes) -> Iterator[Floats]:
        self.received += len(audio)
        if self.seconds > MAX_AUDIO_SECONDS:
            raise InputError(
                f"a stream may hold {MAX_AUDIO_SECONDS // 60} minutes of audio at most"
            )
        self.unread += audio
        while len(self.unread) >= self.block_bytes:
            self._convert(self.block_bytes, last=False)
            yield from self._chunks()

    def close(self) -> Iterator[Floats]:
        """The rest, filled up with silence. Part of a sample is dropped."""
        self._convert(len(self.unread) - len(self.unread) % self.type.itemsize, last=True)
        silence = TRAILING_SAMPLES + -(len(self.samples) + TRAILING_SAMPLES) % CHUNK_SAMPLES
        self.samples = np.concatenate([self.samples, np.zeros(silence, np.float32)])
        return self._chunks()

    def _convert(self, size: int, last: bool) -> None:
        block = np.frombuffer(self.unread[:size], self.type).astype(np.float32)
        del self.unread[:size]
        if self.type.kind == "i":
            block /= 32768
        elif np.isfinite(block).all():
            block = block.clip(-1, 1)
        else:
            raise InputError("the audio has samples that are not numbers: is it really float32?")
        if self.resampler:
            block = self.resampler.resample_chunk(block, last)
        self.samples = np.concatenate([self.samples, block]) if len(self.samples) else block

    def _chunks(self) -> Iterator[Floats]:
        while len(self.samples) >= CHUNK_SAMPLES:
            chunk, self.samples = self.samples[:CHUNK_SAMPLES], self.samples[CHUNK_SAMPLES:]
            yield chunk
