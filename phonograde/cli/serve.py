"""`phonograde serve`"""

import argparse
import logging
import os
import resource
import ssl
from functools import partial
from pathlib import Path

import uvloop

from phonograde import gateway
from phonograde.cli.options import whole_number
from phonograde.files import read_file
from phonograde.server.cores import usable_cores
from phonograde.server.front import Drain, Front, Limits, Listening, on_signal, serve_metrics
from phonograde.server.metrics import SERVER
from phonograde.server.settings import SERVICES, Settings
from phonograde_common import __version__
from phonograde_common.errors import InputError
from phonograde_common.logs import start_logging
from phonograde_common.rpc import Access
from phonograde_common.security import is_loopback, parse_keys

STREAMS_PER_WORKER = 50
STREAMS_PER_FRONT = 250  # every message passes through one thread: past this, add servers
MAX_KEY_FILE_BYTES = 1 << 20
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    port, seconds = whole_number(0, 65535), whole_number(1, 3600)
    add = parser.add_argument_group("what to run").add_argument
    add("--only", choices=[*SERVICES, "gateway"], help="run one service; default all three")
    add("--compiler", metavar="HOST:PORT", help="for --only recognizer")
    add("--grader", metavar="HOST:PORT", help="for --only recognizer")
    add("--recognizer", metavar="HOST:PORT", help="for --only gateway")
    add("--redis-url", metavar="URL", default=os.environ.get("PHONOGRADE_REDIS_URL"),
        help="such as redis://localhost:6379; default $PHONOGRADE_REDIS_URL")  # fmt: skip
    add("--grader-file", type=Path, action="append", default=[], metavar="FILE",
        help="a trained grader, served under the file's name; may be repeated")  # fmt: skip
    add("--vosk-model", type=Path, metavar="FOLDER", help="for speech with no prompt")
    add("--log-level", choices=["debug", "info", "warning"], default="info")

    add = parser.add_argument_group("where to listen").add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs API keys; default %(default)s")
    add("--port", type=port, default=50051, help="for gRPC; default %(default)s")
    add("--http-port", type=port, metavar="PORT", help="for the tutor page and the HTTP API")
    add("--metrics-port", type=port, metavar="PORT", help="for Prometheus, at /metrics")
    add("--health-port", type=port, metavar="PORT", help="for gRPC probes that cannot use TLS")
    add("--api-key-file", type=Path, metavar="FILE",
        help="the keys to accept, one a line; default $PHONOGRADE_API_KEYS")  # fmt: skip
    add("--no-auth", action="store_true", help="let anyone call, whatever the --host")
    add("--tls-cert", type=Path, metavar="FILE", help="a PEM certificate chain, for gRPC and HTTP")
    add("--tls-key", type=Path, metavar="FILE", help="its private key")

    add = parser.add_argument_group("limits").add_argument
    add("--workers", type=whole_number(1, 256), metavar="N", help="default one for each core")
    add("--max-streams", type=whole_number(1, 10_000), metavar="N",
        help=f"default {STREAMS_PER_WORKER} a worker, up to {STREAMS_PER_FRONT}")  # fmt: skip
    add("--vosk-workers", type=whole_number(1, 256), default=2, metavar="N",
        help="streams with no prompt, for each worker; default %(default)s")  # fmt: skip
    add("--idle-seconds", type=seconds, default=30, metavar="S",
        help="end a stream whose client stalls for this long; default %(default)s")  # fmt: skip
    add("--drain-seconds", type=seconds, default=120, metavar="S",
        help="how long streams may go on after SIGTERM; default %(default)s")  # fmt: skip
    gateway.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _check_roles(args)
    listening = Listening(
        args.host, args.port, args.health_port, args.metrics_port, _tls(args), _keys(args)
    )
    access = Access.from_environment()
    access.credentials()  # refuses a missing file now
    start_logging(args.log_level)
    SERVER.info({"role": args.only or "all", "version": __version__})
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    if args.only == "gateway":
        uvloop.run(_run_gateway(args, listening, access))
        return

    settings = Settings(
        services=[args.only] if args.only else list(SERVICES),
        redis_url=args.redis_url,
        compiler=args.compiler,
        grader=args.grader,
        access=access,
        grader_files=args.grader_file,
        vosk_model=args.vosk_model,
        vosk_workers=args.vosk_workers,
        log_level=args.log_level,
    )
    workers = args.workers or usable_cores()
    streams = args.max_streams or default_capacity(workers)
    limits = Limits(workers, streams, args.idle_seconds, args.drain_seconds)
    own_access = Access(listening.keys[0] if listening.keys else "")
    start_gateway = partial(_start_gateway, args, listening, own_access)
    front = Front(settings, listening, limits)
    uvloop.run(front.run(None if args.http_port is None else start_gateway))


def default_capacity(workers: int) -> int:
    return min(STREAMS_PER_WORKER * workers, STREAMS_PER_FRONT)


def _check_roles(args: argparse.Namespace) -> None:
    if len({args.only == "recognizer", bool(args.compiler), bool(args.grader)}) > 1:
        raise InputError("--only recognizer, --compiler and --grader go together")
    if (args.only == "gateway") != bool(args.recognizer):
        raise InputError("--only gateway and --recognizer go together")
    if args.only == "gateway" and args.http_port is None:
        raise InputError("--only gateway needs --http-port")
    if args.only in ("ern-compiler", "grader") and args.http_port is not None:
        raise InputError(f"--only {args.only} has nothing to serve on --http-port")


def _keys(args: argparse.Namespace) -> list[str]:
    keys = []
    if args.api_key_file:
        text = read_file(args.api_key_file, MAX_KEY_FILE_BYTES).decode("utf-8-sig", "replace")
        keys = parse_keys(text, str(args.api_key_file))
    elif "PHONOGRADE_API_KEYS" in os.environ:
        keys = parse_keys(os.environ["PHONOGRADE_API_KEYS"], "PHONOGRADE_API_KEYS")
    if keys and args.no_auth:
        raise InputError("there are API keys and --no-auth: choose one")
    if not (keys or args.no_auth or is_loopback(args.host)):
        raise InputError(
            f"listening on {args.host!r} needs API keys: give --api-key-file or"
            " PHONOGRADE_API_KEYS, or --no-auth to let anyone call"
        )
    return keys


def _tls(args: argparse.Namespace) -> tuple[Path, Path] | None:
    if bool(args.tls_cert) != bool(args.tls_key):
        raise InputError("--tls-cert and --tls-key go together")
    if not args.tls_cert:
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(args.tls_cert, args.tls_key, "")
    except OSError:
        raise InputError(
            f"cannot read {args.tls_cert} and {args.tls_key} as a PEM certificate and its key"
        ) from None
    return args.tls_cert, args.tls_key


def _start_gateway(
    args: argparse.Namespace, listening: Listening, access: Access, recognizer: str
) -> Drain:
    drain = gateway.start(
        args,
        host=listening.host,
        port=args.http_port,
        recognizer=recognizer,
        access=access,
        keys=listening.keys,
        tls=listening.tls,
    )
    log.info("Serving HTTP on %s:%d", listening.host, args.http_port)
    return drain


async def _run_gateway(args: argparse.Namespace, listening: Listening, access: Access) -> None:
    signalled = on_signal()
    serve_metrics(listening.host, listening.metrics_port)
    drain = _start_gateway(args, listening, access, args.recognizer)
    await signalled.wait()
    drain(args.drain_seconds)
