"""The default microphone, as PCM messages."""

import queue
from collections.abc import Iterator
from typing import Self

from phonograde.audio import MESSAGE_BYTES, SAMPLE_RATE
from phonograde_common.errors import InputError


class Microphone:
    """Records inside a `with` block. Iterating gives 100 ms at a time, until `stop`."""

    def __init__(self) -> None:
        # A queue, so that nothing is lost while the client waits for a server.
        self.pieces: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        try:
            import sounddevice  # loads PortAudio, which only recording needs
        except OSError:
            raise InputError("recording needs PortAudio: install libportaudio2") from None
        try:
            self.stream = sounddevice.RawInputStream(
                SAMPLE_RATE,
                blocksize=MESSAGE_BYTES // 2,
                channels=1,
                dtype="int16",
                callback=lambda block, *_: self.pieces.put(bytes(block)),
                finished_callback=self.stop,
            )
            self.stream.start()
        except sounddevice.PortAudioError as error:
            raise InputError(f"no microphone could be opened: {error}") from None
        return self

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.pieces.get, b"")

    def stop(self) -> None:
        """Ends the audio after what has been recorded. Safe in any thread or signal handler."""
        self.pieces.put(b"")

    def __exit__(self, *_: object) -> None:
        self.stream.close()
        self.stop()
