"""A real gateway, and the clients that call it: HTTP, WebSocket, Azure's and Chromium."""

import base64
import io
import json
import os
import shutil
import wave
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2 as httpx
from playwright.sync_api import sync_playwright
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.operations import MESSAGES
from tests.processes import Service, free_port
from tests.speech import PROMPT, SAMPLE

AZURE_PATH = "/speech/recognition/conversation/cognitiveservices/v1"
OPENING = json.dumps({"config": {"text": PROMPT}})
END = json.dumps({"end": True})
KEY = "first-key-0123456789abcdef"


class Gateway(Service):
    """A server with an HTTP port."""

    def __init__(self, *args, keys=None, **options):
        self.http_port = free_port()
        self.url = f"http://127.0.0.1:{self.http_port}"
        env = os.environ | ({"PHONOGRADE_API_KEYS": keys} if keys else {})
        super().__init__("--http-port", self.http_port, "--workers", 1, *args, env=env, **options)
        if "gateway" in args:
            self.port = self.http_port

    @classmethod
    def before(cls, recognizer, *args, **options):
        """A gateway alone."""
        return cls("--only", "gateway", "--recognizer", recognizer, *args, **options)

    def call(self, method, path, **options):
        return httpx.request(method, self.url + path, timeout=60, trust_env=False, **options)

    def assess(self, audio=None, headers=None, **fields):
        files = {"audio": SAMPLE.read_bytes() if audio is None else audio}
        data = {"text": PROMPT} | fields
        return self.call("POST", "/v1/assess", files=files, data=data, headers=headers)

    def token(self, key=KEY, **params):
        return self.call("POST", "/v1/token", headers=bearer(key), params=params).json()["token"]

    def connect(self, **options):
        url = f"ws://127.0.0.1:{self.http_port}/v1/stream"
        return connect(url, proxy=None, max_queue=None, **options)

    def stream(self, *frames, **options):
        with self.connect(**options) as stream:
            return finish(stream, *frames)


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def finish(stream, *frames):
    """Sends the frames, and returns the events and the close code."""
    events = []
    with suppress(ConnectionClosed):
        for frame in frames:
            stream.send(frame)
    with suppress(ConnectionClosed):
        while True:
            events.append(json.loads(stream.recv(60)))
    return events, stream.close_code


def wav(pcm, rate=16_000, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, width, rate, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def azure(gateway, audio=None, headers=None, language="en-US", path=AZURE_PATH, **parameters):
    header = base64.b64encode(json.dumps({"ReferenceText": PROMPT} | parameters).encode())
    usual = {
        "Accept": "application/json;text/xml",
        "Content-Type": "audio/wav; codecs=audio/pcm; samplerate=16000",
        "Expect": "100-continue",
        "Pronunciation-Assessment": header,
    }
    return gateway.call(
        "POST",
        path,
        params={"language": language, "format": "detailed"},
        headers=usual | (headers or {}),
        content=audio or SAMPLE.read_bytes(),
    )


@contextmanager
def chromium():
    """Its microphone says the sample once each time it is opened, and is then silent."""
    program = shutil.which("chromium")
    assert program, "these tests need chromium on PATH"
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        speech = Path(folder, "speech.wav")
        speech.write_bytes(wav(bytes(32_000) + b"".join(MESSAGES) + bytes(32_000)))
        flags = [
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={speech}%noloop",
            "--audio-buffer-size=8192",  # a busy machine would otherwise drop samples
            "--disable-gpu",
            "--disable-quic",
        ]
        yield playwright.chromium.launch(executable_path=program, args=flags)


def button(page, name):
    return page.get_by_role("button", name=name).first
