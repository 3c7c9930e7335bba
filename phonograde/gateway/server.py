"""Uvicorn on a background thread."""

import asyncio
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from phonograde.gateway.traffic import Traffic
from phonograde_common.errors import InputError, UnavailableError

MAX_FRAME_BYTES = 1 << 20
CLOSING_SECONDS = 1  # the end of a drain, for telling unfinished streams to go elsewhere


class Server(uvicorn.Server):
    """Uvicorn's own shutdown cuts WebSockets off. This one lets them finish first."""

    def __init__(self, config: uvicorn.Config, app: Traffic) -> None:
        super().__init__(config)
        self.app = app
        self.drain_seconds = 0.0

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for listener in self.servers:
            listener.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.app.drain(), self.drain_seconds)
        await super().shutdown(sockets)


def serve(
    app: Traffic, host: str, port: int, tls: tuple[Path, Path] | None
) -> Callable[[float], None]:
    certificate, key = tls or (None, None)
    config = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        http="h11",  # it bounds the size of headers
        h11_max_incomplete_event_size=128 << 10,  # Azure's call has the prompt in one
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,  # it would spend CPU on audio that does not compress
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"the TLS certificate or key cannot be used: {error}") from None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except OSError as error:
        raise UnavailableError(f"cannot listen on port {port}: {error.strerror}") from None
    # Accepted connections inherit this. Without it, a small event can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = Server(config, app)
    thread = threading.Thread(target=server.run, args=([listener],), name="gateway", daemon=True)
    thread.start()
    while not server.started:
        if not thread.is_alive():
            raise UnavailableError("the gateway could not start")
        time.sleep(0.01)

    def drain(seconds: float) -> None:
        server.drain_seconds = max(seconds - CLOSING_SECONDS, 0)
        server.should_exit = True
        thread.join(seconds)

    return drain
