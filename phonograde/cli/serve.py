"""`phonograde serve`"""

import argparse
import logging
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from phonograde.cli.options import whole_number
from phonograde.local import read_graders
from phonograde_common.cache import Shared
from phonograde_common.errors import InputError, UnavailableError
from phonograde_common.rpc import MAX_REQUEST_BYTES
from phonograde_ern_compiler.compiler import Compiler
from phonograde_ern_compiler.service import CompilerService
from phonograde_grader.grader import Grader
from phonograde_grader.service import GraderService
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest
from phonograde_protos.v1.ern_compiler_pb2_grpc import add_ErnCompilerServicer_to_server
from phonograde_protos.v1.grader_pb2_grpc import add_GraderServicer_to_server
from phonograde_protos.v1.recognizer_pb2_grpc import add_RecognizerServicer_to_server
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.peers import CompilerPeer, GraderPeer, RemoteCompiler, RemoteGrader
from phonograde_recognizer.recognizer import Recognizer
from phonograde_recognizer.service import RecognizerService
from phonograde_recognizer.warmup import warm_up

HOST = "127.0.0.1"
SERVICES = {"ern-compiler": "ErnCompiler", "recognizer": "Recognizer", "grader": "Grader"}
SPARE_THREADS = 16  # for unary calls, health checks and refusals
DRAIN_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    port = whole_number(0, 65535)
    parser.add_argument("--only", choices=SERVICES, help="run one service; default all three")
    parser.add_argument("--port", type=port, default=50051, help="for gRPC; default %(default)s")
    parser.add_argument("--metrics-port", type=port, help="for Prometheus, at /metrics")
    parser.add_argument("--redis-url", help="such as redis://localhost:6379")
    parser.add_argument("--compiler", metavar="HOST:PORT", help="for --only recognizer")
    parser.add_argument("--grader", metavar="HOST:PORT", help="for --only recognizer")
    parser.add_argument("--max-streams", type=whole_number(1, 10_000), default=128, metavar="N")
    parser.add_argument(
        "--grader-file", type=Path, action="append", default=[], metavar="FILE",
        help="a trained grader, served under the file's name; may be repeated",
    )  # fmt: skip
    parser.add_argument("--vosk-model", type=Path, metavar="FOLDER")
    parser.add_argument("--vosk-workers", type=whole_number(1, 256), default=2, metavar="N")


def run(args: argparse.Namespace) -> None:
    logging.basicConfig(level=logging.INFO)
    wanted = [args.only] if args.only else list(SERVICES)
    if (args.only == "recognizer") != bool(args.compiler and args.grader):
        raise InputError("--only recognizer, --compiler and --grader go together")
    shared = Shared(args.redis_url) if args.redis_url else None
    server = grpc.server(
        ThreadPoolExecutor(args.max_streams + SPARE_THREADS),
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)],
    )
    compiler: CompilerPeer
    grader: GraderPeer
    if "ern-compiler" in wanted:
        compiler = Compiler(shared)
        compiler.compile(CompileRequest(text="ready"))
        add_ErnCompilerServicer_to_server(CompilerService(compiler), server)
    if "grader" in wanted:
        grader = Grader(shared, read_graders(args.grader_file))
        add_GraderServicer_to_server(GraderService(grader), server)
    if "recognizer" in wanted:
        if args.only:
            compiler, grader = RemoteCompiler(args.compiler), RemoteGrader(args.grader)
        warm_up()
        recognizer = Recognizer(
            compiler, grader, shared, Dictation(args.vosk_model, args.vosk_workers)
        )
        add_RecognizerServicer_to_server(RecognizerService(recognizer, args.max_streams), server)

    names = [f"phonograde.v1.{SERVICES[name]}" for name in wanted]
    checks = health.HealthServicer()
    for name in names:
        checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        port = server.add_insecure_port(f"{HOST}:{args.port}")
        if args.metrics_port is not None:
            start_http_server(args.metrics_port, HOST)
    except (RuntimeError, OSError):
        raise UnavailableError(
            "a port is in use: choose another --port or --metrics-port"
        ) from None
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    server.start()
    print(f"Serving {', '.join(wanted)} on {HOST}:{port}", file=sys.stderr, flush=True)
    stop.wait()
    checks.enter_graceful_shutdown()
    server.stop(DRAIN_SECONDS).wait()
