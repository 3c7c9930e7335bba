"""The front process: opens the ports once the workers are warm, and drains on a signal."""

import asyncio
import gc
import logging
import os
import signal
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Metric,
    disable_created_metrics,
    start_http_server,
)
from prometheus_client.registry import Collector

from phonograde.files import read_file
from phonograde.server import metrics
from phonograde.server.pool import Pool
from phonograde.server.relay import Relay
from phonograde.server.settings import SERVICES, Settings
from phonograde.server.slots import Slots
from phonograde_common.errors import UnavailableError
from phonograde_common.rpc import KEEPALIVE_MS, MAX_REQUEST_BYTES

MAX_PEM_BYTES = 1 << 20
NOTICE_SECONDS = 0.5  # between saying NOT_SERVING and closing, for calls already on their way
OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.enable_channelz", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # A fixed window bounds what a flooding client can make the server hold.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 128 << 10),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.keepalive_timeout_ms", KEEPALIVE_MS // 2),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    # Clients look a name up again only when they lose a connection. This way they find new
    # replicas within a minute. Streams in progress stay on the old connection.
    ("grpc.max_connection_age_ms", 60_000),
    ("grpc.max_connection_age_grace_ms", 3_600_000),
]

Drain = Callable[[float], None]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listening:
    host: str
    port: int
    health_port: int | None
    metrics_port: int | None
    tls: tuple[Path, Path] | None  # the certificate and its key
    keys: list[str]


@dataclass(frozen=True)
class Limits:
    workers: int
    streams: int
    idle_seconds: float
    drain_seconds: float


class Front:
    def __init__(self, settings: Settings, listening: Listening, limits: Limits) -> None:
        self.listening, self.limits, self.names = listening, limits, settings.services
        self.services = [SERVICES[name] for name in settings.services]
        self.pool = Pool(settings)
        relay = Relay(self.pool, listening.keys, Slots(limits.streams), limits.idle_seconds)
        self.handlers = [relay.handler(service) for service in self.services]
        self.health = health.aio.HealthServicer()
        self.public: list[grpc.aio.Server] = []
        self.private: list[grpc.aio.Server] = []
        self.drain_gateway: Drain | None = None

    async def run(self, gateway: Callable[[str], Drain] | None) -> None:
        """`gateway` starts the HTTP gateway, given the recognizer's address."""
        try:
            await self.pool.start(self.limits.workers)
            signalled = on_signal()
            await self._open(gateway)
            gc.freeze()  # or a full collection would stall every stream
            await _first_of(asyncio.create_task(signalled.wait()), *self.pool.tasks)
            asked_to = signalled.is_set()
            signalled.clear()  # a second signal cuts the drain short
            await _first_of(*map(asyncio.create_task, (self._drain(), signalled.wait())))
            if not asked_to:
                raise UnavailableError("the process that starts workers has died")
        finally:
            await asyncio.gather(*(server.stop(0) for server in (*self.public, *self.private)))
            await self.pool.stop()

    async def _open(self, gateway: Callable[[str], Drain] | None) -> None:
        """The gRPC port comes last, so that everything is ready when it accepts a connection."""
        host, tls = self.listening.host, self.listening.tls
        serve_metrics(host, self.listening.metrics_port, _Everything(self.pool))
        if gateway:
            # Its own port, in plain text: the certificate need not name this machine.
            server = grpc.aio.server(handlers=self.handlers, options=OPTIONS)
            self.drain_gateway = gateway(await _listen(server, "127.0.0.1", 0, self.private))

        names = [service.full_name for service in self.services]
        for name in names:
            await self.health.set(name, health_pb2.HealthCheckResponse.SERVING)
        if self.listening.health_port is not None:
            server = grpc.aio.server(options=OPTIONS)
            health_pb2_grpc.add_HealthServicer_to_server(self.health, server)
            await _listen(server, host, self.listening.health_port, self.private)
        server = grpc.aio.server(handlers=self.handlers, options=OPTIONS)
        health_pb2_grpc.add_HealthServicer_to_server(self.health, server)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        address = await _listen(server, host, self.listening.port, self.public, tls)
        fields = {
            "workers": self.limits.workers,
            "tls": bool(tls),
            "keys": len(self.listening.keys),
        }
        log.info("Serving %s on %s", ", ".join(self.names), address, extra={"fields": fields})

    async def _drain(self) -> None:
        log.info("draining")
        await self.health.enter_graceful_shutdown()
        await asyncio.sleep(NOTICE_SECONDS)
        started, seconds = time.monotonic(), self.limits.drain_seconds
        await asyncio.gather(
            *(server.stop(seconds) for server in self.public),
            *([asyncio.to_thread(self.drain_gateway, seconds)] if self.drain_gateway else []),
        )
        log.info("drained", extra={"fields": {"seconds": round(time.monotonic() - started, 3)}})


class _Everything(Collector):
    """The metrics of the front and the workers together. Called on the HTTP server's threads."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.loop = pool, asyncio.get_running_loop()

    def collect(self) -> Iterable[Metric]:
        families, pids = asyncio.run_coroutine_threadsafe(self._workers(), self.loop).result()
        metrics.WORKERS.set(len(pids))
        metrics.MEMORY.set(metrics.proportional_memory([os.getpid(), self.pool.nursery.pid, *pids]))
        return metrics.add([*REGISTRY.collect(), *families])

    async def _workers(self) -> tuple[list[Metric], list[int]]:
        await self.pool.refresh_metrics()
        return self.pool.totals.families(), [worker.pid for worker in self.pool.workers]


def on_signal() -> asyncio.Event:
    """Set by SIGINT or SIGTERM. Unlike a plain handler, the loop wakes whichever thread gets it."""
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    return signalled


def serve_metrics(host: str, port: int | None, collector: Collector = REGISTRY) -> None:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    if port is not None:
        registry = CollectorRegistry()
        registry.register(collector)
        try:
            start_http_server(port, host, registry)
        except OSError as error:
            raise UnavailableError(
                f"cannot listen on port {port} of {host}: {error.strerror}"
            ) from None


async def _listen(
    server: grpc.aio.Server,
    host: str,
    port: int,
    started: list[grpc.aio.Server],
    tls: tuple[Path, Path] | None = None,
) -> str:
    """Starts a server, adds it to `started`, and returns its address."""
    name = f"[{host}]" if ":" in host else host
    try:
        if tls:
            certificate, key = (read_file(path, MAX_PEM_BYTES) for path in tls)
            credentials = grpc.ssl_server_credentials([(key, certificate)])
            port = server.add_secure_port(f"{name}:{port}", credentials)
        else:
            port = server.add_insecure_port(f"{name}:{port}")
    except RuntimeError:
        raise UnavailableError(
            f"cannot listen on port {port} of {host}: it is in use, or not this machine's"
        ) from None
    await server.start()
    started.append(server)
    return f"{name}:{port}"


async def _first_of(*tasks: asyncio.Task[object]) -> None:
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
