"""Vosk, for finding words when there is no prompt. It can abort, so it runs in other processes."""

import json
import os
import select
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phonograde_common.errors import BusyError, InputError, UnavailableError
from phonograde_recognizer.features import Floats

MODEL_NAME = "vosk-model-small-en-us-0.15"
ANSWER_SECONDS = 60.0  # the first answer waits for the model to load
AUDIO, FLUSH, RESTART = b"A", b"F", b"R"  # a request is one of these, a 4-byte size, and PCM


class TimedWord(NamedTuple):
    text: str
    start: float
    end: float


def default_model_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "phonograde" / MODEL_NAME


class Worker:
    """One Vosk process, serving one stream at a time."""

    def __init__(self, model: Path) -> None:
        command = [sys.executable, "-P", "-m", "phonograde_recognizer.vosk_worker", str(model)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def hear(self, chunk: Floats) -> list[TimedWord] | None:
        """The words of an utterance, if one has just ended."""
        return self.ask(AUDIO, (chunk.clip(-1, 1) * np.float32(32767)).astype("<i2").tobytes())

    def flush(self) -> list[TimedWord]:
        return self.ask(FLUSH) or []

    def ask(self, kind: bytes, audio: bytes = b"") -> list[TimedWord] | None:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        try:
            requests.write(kind + len(audio).to_bytes(4) + audio)
            requests.flush()
            ready = select.poll()
            ready.register(answers)
            words = json.loads(answers.readline() if ready.poll(1000 * ANSWER_SECONDS) else b"")
        except OSError, ValueError:
            self.stop()
            raise UnavailableError("Vosk stopped, or could not load its model") from None
        return None if words is None else [TimedWord(*word) for word in words]

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class Dictation:
    """A bounded pool of workers, started when first needed and replaced when they die."""

    def __init__(self, model: Path | None = None, workers: int = 2) -> None:
        self.model = model
        self.free = threading.Semaphore(workers)
        self.idle: list[Worker] = []

    @contextmanager
    def lease(self) -> Iterator[Worker]:
        model = self.model or default_model_folder()
        if not any((model / name).is_file() for name in ("am/final.mdl", "final.mdl")):
            raise InputError(
                "finding words needs a Vosk model, and none is there: run `phonograde fetch-vosk`,"
                " or give a model's folder with --vosk-model"
            )
        if not self.free.acquire(blocking=False):
            raise BusyError("every Vosk worker is busy: try again shortly")
        worker = None
        try:
            worker = self._idle_worker() or Worker(model)
            worker.ask(RESTART)
            yield worker
        finally:
            if worker:
                self.idle.append(worker)
            self.free.release()

    def _idle_worker(self) -> Worker | None:
        try:
            while (worker := self.idle.pop()).process.poll() is not None:
                pass
        except IndexError:
            return None
        return worker
