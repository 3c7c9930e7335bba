"""Audio files in, PCM messages out."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import av

from phonograde_common.errors import InputError

SAMPLE_RATE = 16_000
BYTES_PER_SECOND = 2 * SAMPLE_RATE
MESSAGE_BYTES = BYTES_PER_SECOND // 10

# Playlist formats such as HLS and concat would make FFmpeg open further files and URLs.
CONTAINERS = "wav,w64,aiff,caf,flac,mp3,ogg,matroska,webm,mov,m4a,aac"

AudioSource = str | PathLike[str] | BinaryIO


def read_audio(source: AudioSource) -> Iterator[bytes]:
    """Decodes a file, piece by piece, to 16 kHz mono 16-bit PCM."""
    path = source if isinstance(source, str | PathLike) else "the audio"
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    try:
        with (
            Path(source).open("rb")
            if isinstance(source, str | PathLike)
            else nullcontext(source) as file,
            av.open(file, "r", options={"format_whitelist": CONTAINERS}) as container,
        ):
            if not container.streams.audio:
                raise InputError(f"{path}: the file has no audio track")
            for frame in container.decode(audio=0):
                yield from (piece.to_ndarray().tobytes() for piece in resampler.resample(frame))
            yield from (piece.to_ndarray().tobytes() for piece in resampler.resample(None))
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: not audio in a supported format, or damaged") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def in_messages(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same PCM in messages of 100 ms."""
    pending = b""
    for piece in pieces:
        pending += piece
        whole = len(pending) - len(pending) % MESSAGE_BYTES
        yield from (pending[n : n + MESSAGE_BYTES] for n in range(0, whole, MESSAGE_BYTES))
        pending = pending[whole:]
    if pending:
        yield pending
