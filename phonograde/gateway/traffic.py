"""What every request gets: an id, a count and a log line. None of them holds what was sent."""

import asyncio
import logging
import time
from collections.abc import Mapping

from prometheus_client import Counter, Gauge, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phonograde_common.logs import request_id, usable_id
from phonograde_common.rpc import REQUEST_ID

REQUESTS = Counter(
    "phonograde_gateway_requests", "Calls, by HTTP status or WebSocket close code", ["api", "code"]
)
ACTIVE = Gauge(
    "phonograde_gateway_active", "Calls in progress", ["api"], multiprocess_mode="livesum"
)
DURATION = Histogram(
    "phonograde_gateway_seconds",
    "From the start of a call to its end, the upload or the speech included",
    ["api"],
    buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300),
)
GONE = 499  # the client left before an answer

log = logging.getLogger("phonograde.gateway")


class Traffic:
    """`apis` names the paths that are counted. Pages and health checks are not."""

    def __init__(self, app: ASGIApp, apis: Mapping[str, str]) -> None:
        self.app, self.apis = app, apis
        self.active = 0

    async def drain(self) -> None:
        while self.active:
            await asyncio.sleep(0.05)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api = self.apis.get(scope.get("path", ""))
        if not api:
            return await self.app(scope, receive, send)
        call_id = usable_id(Headers(scope=scope).get(REQUEST_ID, ""))
        request_id.set(call_id)
        code = GONE

        async def noting(message: Message) -> None:
            nonlocal code
            if message["type"] in ("http.response.start", "websocket.accept"):
                message.setdefault("headers", [])
                MutableHeaders(scope=message).update(
                    {REQUEST_ID: call_id, "Cache-Control": "no-store"}
                )
            code = int(message.get("status") or message.get("code") or code)
            await send(message)

        started = time.perf_counter()
        self.active += 1
        try:
            with ACTIVE.labels(api).track_inprogress():
                await self.app(scope, receive, noting)
        finally:
            self.active -= 1
            seconds = time.perf_counter() - started
            REQUESTS.labels(api, code).inc()
            DURATION.labels(api).observe(seconds)
            fields = {"api": api, "code": code, "seconds": round(seconds, 3)}
            log.info("call", extra={"fields": fields})
