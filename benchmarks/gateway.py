"""What the gateway adds to a live stream: python -m benchmarks.gateway

The same takes are streamed at real-time pace to one server, by gRPC and by WebSocket in turn. An
event's delay runs from sending the audio that completes it to having the event parsed.
"""

import argparse
import asyncio
import json
import math
import random
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from statistics import quantiles

import grpc
from websockets.asyncio.client import connect

from phonograde import AsyncClient
from phonograde.audio import in_messages, read_audio

PROMPT = "My three brothers grow rice near the river. " * 3
SAMPLE = Path(__file__).parent.parent / "examples/sample.wav"
MESSAGE_SECONDS = 0.1
STAGGER_SECONDS = 2.0

Events = AsyncIterator[tuple[str, float]]  # the kind of each, and its `audio_seconds`
Route = Callable[[AsyncIterator[bytes]], Events]
Delays = dict[str, list[float]]


def by_grpc(client: AsyncClient) -> Route:
    async def route(audio: AsyncIterator[bytes]) -> Events:
        async for response in client.stream(audio, PROMPT):
            yield response.WhichOneof("event") or "", response.audio_seconds

    return route


def by_websocket(port: int) -> Route:
    async def route(audio: AsyncIterator[bytes]) -> Events:
        async with connect(f"ws://127.0.0.1:{port}/v1/stream", proxy=None) as stream:

            async def send() -> None:
                await stream.send(json.dumps({"config": {"text": PROMPT}}))
                async for piece in audio:
                    await stream.send(piece)
                await stream.send(json.dumps({"end": True}))

            sending = asyncio.create_task(send())
            async for text in stream:
                event = json.loads(text)
                seconds = event.pop("audio_seconds")
                yield next(iter(event)), seconds
            await sending

    return route


async def learner(route: Route, messages: list[bytes], wait: float, delays: Delays) -> None:
    sent: list[float] = []

    async def paced() -> AsyncIterator[bytes]:
        start = time.perf_counter()
        for number, message in enumerate(messages, 1):
            await asyncio.sleep(start + number * MESSAGE_SECONDS - time.perf_counter())
            sent.append(time.perf_counter())
            yield message

    await asyncio.sleep(wait)
    async for kind, seconds in route(paced()):
        needed = min(math.ceil(round(seconds / MESSAGE_SECONDS, 6)), len(sent))
        delays[kind].append(1000 * (time.perf_counter() - sent[needed - 1]))


async def measure(grpc_port: int, http_port: int, streams: int, rounds: int) -> list[Delays]:
    messages = list(in_messages(list(read_audio(SAMPLE)) * 3))
    async with AsyncClient(f"127.0.0.1:{grpc_port}") as client:
        await client.assess(SAMPLE, PROMPT)  # compiles the prompt
        routes = by_grpc(client), by_websocket(http_port)
        delays: list[Delays] = [defaultdict(list) for _ in routes]
        for seed in range(rounds):
            chance = random.Random(seed)
            waits = [chance.uniform(0, STAGGER_SECONDS) for _ in range(streams)]
            for route, found in zip(routes, delays, strict=True):
                await asyncio.gather(*(learner(route, messages, wait, found) for wait in waits))
    return delays


def report(direct: Delays, relayed: Delays) -> None:
    print("| event | count | gRPC p50 | gRPC p95 | WebSocket p50 | WebSocket p95 | added at p95 |")
    print("| --- " * 7 + "|")
    for kind in ("hypothesis", "word", "result"):
        before, after = (quantiles(delays[kind], n=20) for delays in (direct, relayed))
        figures = before[9], before[18], after[9], after[18], after[18] - before[18]
        cells = " | ".join(f"{figure:.1f} ms" for figure in figures)
        print(f"| {kind} | {len(relayed[kind]):,} | {cells} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        grpc_port, http_port = a.getsockname()[1], b.getsockname()[1]
    options = f"--port {grpc_port} --http-port {http_port} --log-level warning".split()
    with subprocess.Popen([sys.executable, "-m", "phonograde", "serve", *options]) as server:
        try:
            with grpc.insecure_channel(f"127.0.0.1:{grpc_port}") as channel:
                grpc.channel_ready_future(channel).result(60)
            report(*asyncio.run(measure(grpc_port, http_port, args.streams, args.rounds)))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
