"""PCM as an audio file."""

import io

import av
import numpy as np
from numpy.typing import NDArray

from phonograde.audio import SAMPLE_RATE


def encode(
    samples: NDArray[np.int16], kind: str, codec: str, rate: int = SAMPLE_RATE, layout: str = "mono"
) -> bytes:
    """`samples` are 16 kHz mono. `kind` and `codec` are FFmpeg's names."""
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    content = io.BytesIO()
    with av.open(content, "w", format=kind) as file:
        stream = file.add_stream(codec, rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        file.mux(stream.encode(frame) + stream.encode(None))
    return content.getvalue()
