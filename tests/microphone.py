"""A microphone for real processes: PortAudio records from an ALSA device that reads a pipe."""

import fcntl
import os
from contextlib import contextmanager

from phonograde.audio import MESSAGE_BYTES
from tests.operations import MESSAGES, meanwhile

DEVICE = 'pcm.default {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{}" }}'


def with_devices(folder, devices):
    """An environment in which ALSA has only these."""
    (folder / "alsa.conf").write_text(devices)
    return os.environ | {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}


@contextmanager
def speaking(folder):
    """Yields an environment whose microphone says the sample, and is then silent."""
    os.mkfifo(folder / "air")
    with (folder / "air").open("r+b", buffering=0) as air:
        fcntl.fcntl(air, fcntl.F_SETPIPE_SZ, 1 << 20)
        air.write(b"".join(piece.ljust(MESSAGE_BYTES, b"\0") for piece in MESSAGES))
        os.set_blocking(air.fileno(), False)

        def stay_silent(stop):
            while not stop.wait(0.1):
                air.write(bytes(MESSAGE_BYTES))

        with meanwhile(stay_silent):
            yield with_devices(folder, DEVICE.format(folder / "air"))
