"""Loads the services once, then forks a worker for each socket that the front sends.

Workers share the nursery's pages, and one that dies is replaced in milliseconds. Forking is safe
because nothing here starts a thread or opens a gRPC channel.
"""

import gc
import logging
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress

from phonograde.calls import importing_services
from phonograde.server import wire
from phonograde.server.settings import Settings
from phonograde.server.worker import work
from phonograde_common.cache import Shared
from phonograde_common.errors import PhonogradeError
from phonograde_common.logs import start_logging
from phonograde_common.rpc import Methods


def load(settings: Settings) -> Methods:
    """Imports only the services that are wanted: each takes memory, and the compiler pynini."""
    shared = Shared(settings.redis_url) if settings.redis_url else None
    methods: Methods = {}
    if "ern-compiler" in settings.services:
        from phonograde_ern_compiler.service import CompilerService

        compiler = CompilerService(shared)
        methods |= compiler.methods
    if "grader" in settings.services:
        from phonograde.local import read_graders
        from phonograde_grader.service import GraderService

        grader = GraderService(shared, read_graders(settings.grader_files))
        methods |= grader.methods
    if "recognizer" in settings.services:
        from phonograde_recognizer.dictation import Dictation
        from phonograde_recognizer.peers import RemoteCompiler, RemoteGrader
        from phonograde_recognizer.service import RecognizerService

        methods |= RecognizerService(
            RemoteCompiler(settings.compiler, settings.access) if settings.compiler else compiler,
            RemoteGrader(settings.grader, settings.access) if settings.grader else grader,
            shared,
            Dictation(settings.vosk_model, settings.vosk_workers),
        ).methods
    return methods


def main() -> None:
    # A terminal or systemd signals the whole group, and the workers must outlast the drain.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    settings: Settings = pickle.load(sys.stdin.buffer)
    start_logging(settings.log_level)
    front = socket.socket(fileno=int(sys.argv[1]))
    gc.disable()
    try:
        with importing_services():
            methods = load(settings)
    except PhonogradeError as error:
        front.sendall(wire.error_frame(error))
        return
    gc.collect()
    gc.freeze()  # or each worker's collector would write to every shared page
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel reaps the workers
    front.sendall(wire.frame(wire.END))
    while descriptors := socket.recv_fds(front, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as control:
            if os.fork() == 0:
                try:
                    front.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    work(control, methods)
                except Exception:
                    logging.getLogger("phonograde.server.worker").exception("a worker failed")
                finally:
                    os._exit(0)
    with suppress(ChildProcessError):
        os.wait()  # with SIGCHLD ignored, this ends when the last worker has


if __name__ == "__main__":
    with suppress(ConnectionError):  # the front has gone
        main()
    os._exit(0)
