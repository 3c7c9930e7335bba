"""The services through gRPC: start-up, compiling, cost beside Vosk, latency and memory.

Each service runs as its own server, with Redis, as in deploy/k8s. The learners are those of
`phonograde load`, and share the machine. Vosk decodes the same takes in a process of its own.
"""

import asyncio
import itertools
import random
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from typing import Any

import grpc

from benchmarks.speed import cpu_seconds
from benchmarks.takes import arguments, load, print_table
from phonograde.audio import SAMPLE_RATE
from phonograde.cli.serve import default_capacity
from phonograde.load.learners import Crowd, Take, for_seconds
from phonograde.load.report import MEGABYTE, measure, percentiles
from phonograde.load.usage import Usage, usage
from phonograde.server.cores import usable_cores
from phonograde_common.rpc import OPEN, open_channel
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from training.corpus import Utterance

PARTS = ("compile", "cost", "latency", "overload")
ROLES = ("ern-compiler", "grader", "recognizer")
SERVE = f"{shlex.quote(sys.executable)} -m phonograde serve"
TAKES = 400
TIMED_TAKES = 150  # for Vosk, and for the services fed with files
PROMPT_WORDS, COLD_PROMPTS = 20, 50
SOAK_STREAMS, SOAK_ROUNDS = 10_000, 10

Report = dict[str, Any]


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def port(address: str) -> str:
    return address.rpartition(":")[2]


class Servers(ExitStack):
    """Started one after another, so that each one's time is its own."""

    def start(self, together: bool) -> None:
        address = free_address()
        self.redis_url = f"redis://{address}"
        self._run(address, f"redis-server --bind 127.0.0.1 --port {port(address)} --save ''")
        self.addresses: dict[str, str] = {}
        self.metrics: dict[str, str] = {}
        rows = []
        for role in ("all three",) if together else ROLES:
            address, self.metrics[role] = free_address(), free_address()
            self.addresses |= dict.fromkeys(ROLES if together else [role], address)
            command = f"""{SERVE} --redis-url {self.redis_url}
                --port {port(address)} --metrics-port {port(self.metrics[role])}"""
            command += "" if together else f" --only {role}"
            if role == "recognizer":
                command += " --compiler {ern-compiler} --grader {grader}".format_map(self.addresses)
            seconds = self._run(address, command)
            rows.append([role, f"{seconds:.1f} s", f"{self.megabytes(role):.0f} MB"])
        print_table([f"server, {usable_cores()} workers", "ready after", "idle memory"], rows)

    def _run(self, address: str, command: str) -> float:
        started, quiet = time.monotonic(), subprocess.DEVNULL
        words = shlex.split(command)
        process = self.enter_context(subprocess.Popen(words, stdout=quiet, stderr=quiet))
        self.callback(process.kill)
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", int(port(address)))) == 0:
                    return time.monotonic() - started
            time.sleep(0.02)
        sys.exit(f"this failed: {shlex.join(words)}")

    def megabytes(self, role: str) -> float:
        return usage([self.metrics[role]], None).memory_bytes / MEGABYTE

    def usage(self) -> Usage:
        return usage(list(self.metrics.values()), self.redis_url)

    def cpu_seconds(self) -> dict[str, float]:
        spent = {role: usage([at], None).cpu_seconds for role, at in self.metrics.items()}
        return spent | {"Redis": usage([], self.redis_url).cpu_seconds}

    def crowd(self, streams: int, live: bool = True) -> Crowd:
        return Crowd(self.addresses["recognizer"], OPEN, streams, live)

    def feed(self, takes: Iterable[Take], streams: int, live: bool = True) -> Report:
        """The report of `phonograde load`, with each server's CPU for a second of audio."""
        before = self.cpu_seconds()
        report = asyncio.run(measure(self.crowd(streams, live), iter(takes), self.usage))
        report["cpu_ms"] = {
            role: 1000 * (seconds - before[role]) / report["audio_seconds"]
            for role, seconds in self.cpu_seconds().items()
        }
        return report


def compile_prompts(servers: Servers, speech: list[Utterance]) -> None:
    """No word is in two prompts, so the first call finds nothing in any cache."""
    words = sorted({word for take in speech for word in take.row["text"].lower().split()})
    chosen = random.Random(0).sample(words, PROMPT_WORDS * COLD_PROMPTS)
    prompts = [" ".join(chosen[first::COLD_PROMPTS]) for first in range(COLD_PROMPTS)]
    rows = []
    with open_channel(servers.addresses["ern-compiler"]) as channel:
        grpc.channel_ready_future(channel).result()
        for name in ("cold", "again"):
            seconds = []
            for prompt in prompts:
                started = time.monotonic()
                ErnCompilerStub(channel).Compile(CompileRequest(text=prompt))
                seconds.append(time.monotonic() - started)
            rows.append([name, *percentiles(seconds).values()])
    print_table(
        [f"compiling {PROMPT_WORDS} words, ms", "prompts", "p50", "p95", "p99", "max"], rows
    )


def vosk_milliseconds(speech: list[Utterance]) -> float:
    """Of CPU, for each second of audio."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        _, *spent = process.map(partial(cpu_seconds, "Vosk"), [speech[0], *speech])
    return 1000 * sum(spent) * SAMPLE_RATE / sum(len(take.samples) for take in speech)


def print_cost(reports: dict[str, Report], vosk: float) -> None:
    roles = list(next(iter(reports.values()))["cpu_ms"])
    rows = [["Vosk alone", *[""] * len(roles), f"{vosk:.1f}", f"{1000 / vosk:.0f}", ""]]
    for name, report in reports.items():
        total = sum(report["cpu_ms"].values())
        figures = (f"{cpu:.1f}" for cpu in (*report["cpu_ms"].values(), total))
        rows.append([name, *figures, f"{1000 / total:.0f}", f"{vosk / total:.1f}×"])
    header = ["CPU ms for a second of audio", *roles, "total", "streams a core", "against Vosk"]
    print_table(header, rows)


def print_latency(reports: dict[str, Report]) -> None:
    delays = ("result_ms", "word_ms", "word_before_speech_ms", "word_before_silence_ms")
    rows = [
        [
            name,
            report["result_ms"]["count"],
            *("{p50:.0f} / {p95:.0f}".format_map(report[delay]) for delay in delays),
            report["failures"] or 0,
        ]
        for name, report in reports.items()
    ]
    titles = ("result", "word", "word, speech follows", "word, silence follows")
    print_table(["p50 / p95, ms", "takes", *titles, "failed"], rows)


async def beside_floods(
    servers: Servers, takes: Callable[[], Iterator[Take]], streams: int
) -> Report:
    floods = servers.crowd(2 * usable_cores(), live=False).read(takes())
    flooding = asyncio.create_task(floods)
    report = await measure(servers.crowd(streams), takes(), None)
    await flooding
    return report


def soak(servers: Servers, takes: list[Take], streams: int) -> None:
    rows, endless, each = [], itertools.cycle(takes), SOAK_STREAMS // SOAK_ROUNDS
    for done in range(each, SOAK_STREAMS + 1, each):
        report = servers.feed(itertools.islice(endless, each), streams, live=False)
        memory = (f"{servers.megabytes(role):.1f}" for role in servers.metrics)
        rows.append([f"{done:,}", *memory, report["failures"] or 0])
        print(*rows[-1], file=sys.stderr)
    print_table(["MB after so many streams", *servers.metrics, "failed"], rows)


def main() -> None:
    parser = arguments(__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--soak", action="store_true", help=f"instead, watch memory over {SOAK_STREAMS:,} streams")
    add("--together", action="store_true", help="run the three services in one server")
    add("--streams", type=int, default=80)
    add("--seconds", type=int, default=25, help="of each run at real-time pace")
    args = parser.parse_args()
    speech = random.Random(0).sample(load(args, "speechocean762"), TAKES)

    def takes(silence_seconds: int = 0) -> list[Take]:
        return [Take.of([t.samples.tobytes()], t.row["text"], silence_seconds) for t in speech]

    def lesson(silence_seconds: int = 0) -> Iterator[Take]:
        return for_seconds(takes(silence_seconds), args.seconds)

    costs: dict[str, Report] = {}
    delays: dict[str, Report] = {}
    with Servers() as servers:
        servers.start(args.together)
        if args.soak:
            soak(servers, takes(), args.streams)
            return
        if "compile" in args.only:
            compile_prompts(servers, load(args, "librispeech"))
        if "latency" in args.only:
            name = f"{args.streams} live streams"
            first = costs[name] = delays[name] = servers.feed(lesson(), args.streams)
            print_table(
                ["MB, all servers", *first["memory_mb"]], [[name, *first["memory_mb"].values()]]
            )
            delays["the same, each ending in 2 s of silence"] = servers.feed(
                lesson(2), args.streams
            )
        if "overload" in args.only:
            flooded = beside_floods(servers, lesson, args.streams)
            delays[f"{args.streams} beside {2 * usable_cores()} floods"] = asyncio.run(flooded)
            room = default_capacity(usable_cores())
            delays[f"{room * 5 // 4} with room for {room}"] = servers.feed(lesson(), room * 5 // 4)
        if "cost" in args.only:
            costs["files, 8 at a time"] = servers.feed(takes()[:TIMED_TAKES], 8, live=False)
    if "cost" in args.only:
        print_cost(costs, vosk_milliseconds(speech[:TIMED_TAKES]))
    if delays:
        print_latency(delays)


if __name__ == "__main__":
    main()
