"""`phonograde load`"""

import argparse
import asyncio
import itertools
import random
from functools import partial
from pathlib import Path

from phonograde.audio import read_audio
from phonograde.cli.options import print_json, whole_number
from phonograde.client import Client
from phonograde.load.learners import Crowd, Take, for_seconds
from phonograde.load.report import as_lines, measure
from phonograde.load.usage import usage
from phonograde.manifest import read_manifest
from phonograde_common.errors import InputError, UnavailableError
from phonograde_common.rpc import Access

MOST_RECORDINGS = 400  # they are held in memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--manifest", type=Path, required=True, metavar="FILE", help="the recordings and prompts")
    add("--server", default="127.0.0.1:50051", metavar="HOST:PORT", help="default %(default)s")
    add("--streams", type=whole_number(1, 10_000), default=80, metavar="N",
        help="learners at once; default %(default)s")  # fmt: skip
    length = parser.add_mutually_exclusive_group().add_argument
    length("--seconds", type=whole_number(1, 86_400), default=30, metavar="S",
           help="start takes for this long; default %(default)s")  # fmt: skip
    length("--takes", type=whole_number(1, 10**9), metavar="N", help="or stop after this many")
    add("--silence", type=whole_number(0, 60), default=0, metavar="S",
        help="seconds of silence to add to each take")  # fmt: skip
    add("--fast", action="store_true", help="send audio without waiting; reports no delays")
    add("--metrics", action="append", default=[], metavar="HOST:PORT",
        help="a service's metrics port, to report its CPU and memory; may be repeated")  # fmt: skip
    add("--redis-url", metavar="URL", help="to count Redis's CPU too")
    add("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> None:
    rows = read_manifest(args.manifest)
    if problem := next((row.problem for row in rows if row.problem), None):
        raise InputError(problem)
    if args.redis_url and not args.metrics:
        raise InputError("--redis-url needs --metrics")
    with Client(args.server) as client:
        list(client.stream([], "a"))  # says why, if the server is of no use
    rows = random.Random(0).sample(rows, min(len(rows), MOST_RECORDINGS))
    recordings = [Take.of(read_audio(row.audio), row.text, args.silence) for row in rows]
    takes = (
        itertools.islice(itertools.cycle(recordings), args.takes)
        if args.takes
        else for_seconds(recordings, args.seconds)
    )
    crowd = Crowd(args.server, Access.from_environment(), args.streams, live=not args.fast)
    servers = partial(usage, args.metrics, args.redis_url) if args.metrics else None
    report = asyncio.run(measure(crowd, takes, servers))
    if args.json:
        print_json(report)
    else:
        print(*as_lines(report), sep="\n")
    if crowd.tally.failures:
        raise UnavailableError(f"{crowd.tally.failures.total()} takes failed")
