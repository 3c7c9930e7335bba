"""Real servers on loopback, and the real command."""

import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

COMMAND = [sys.executable, "-m", "phonograde"]
# A server binds its port seconds after it is chosen. So no port is given out twice, and all are
# below 32768, where the kernel chooses none. Runs side by side start far apart.
PORTS = itertools.count(10_000 + os.getpid() % 70 * 300)


def run(*args, **options):
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True, **options)


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(PORTS))):
            return port


class Process:
    """A child that is ready once its port accepts connections."""

    def __init__(self, command, port, **options):
        self.port, self.address = port, f"127.0.0.1:{port}"
        self.log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(command, stdout=self.log, stderr=self.log, **options)

    def output(self):
        self.log.seek(0)
        return self.log.read()

    def __enter__(self):
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return self
            except OSError:
                time.sleep(0.05)
        self.process.kill()
        raise RuntimeError(f"{self.process.args} did not start:\n{self.output()}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.log.close()


class RedisServer(Process):
    def __init__(self, *args, port=None):
        port = port or free_port()
        self.url = f"redis://127.0.0.1:{port}"
        super().__init__(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *args], port
        )


class Service(Process):
    def __init__(self, *args, port=None, **options):
        port, self.metrics_port = port or free_port(), free_port()
        ports = ["--port", str(port), "--metrics-port", str(self.metrics_port)]
        super().__init__([*COMMAND, "serve", *ports, *map(str, args)], port, **options)
