"""The routes, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from phonograde.async_client import AsyncClient
from phonograde.gateway import azure, live, rest, tutor
from phonograde.gateway.guard import Guard
from phonograde.gateway.problems import invalid, problem
from phonograde.gateway.traffic import Traffic
from phonograde.gateway.uploads import Uploads
from phonograde_common import __version__
from phonograde_common.errors import PhonogradeError
from phonograde_common.rpc import Access

RETRY_BYTES = 4 << 20  # kept for each live stream: two minutes at 16 kHz
APIS = {
    live.STREAM_PATH: "stream",
    rest.ASSESS_PATH: "assess",
    rest.TOKEN_PATH: "token",
    azure.ASSESS_PATH: "azure",
    azure.RESOURCE_PATH: "azure",
    azure.TOKEN_PATH: "token",
}
DESCRIPTION = f"""Grades English pronunciation against a prompt.

For grades while the learner speaks, open a WebSocket at `{live.STREAM_PATH}`. Send
`{{"config": {{"text": "..."}}}}`, then binary frames of 16 kHz 16-bit mono PCM, then
`{{"end": true}}`. Each reply is JSON with a `hypothesis`, a `word` or, last, the `result`."""


def make_app(recognizer: str, access: Access, guard: Guard) -> Traffic:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        async with AsyncClient(recognizer, access, retry_bytes=RETRY_BYTES) as client:
            yield {"client": client, "guard": guard, "uploads": Uploads()}

    async def from_allowed_origin(request: Request) -> None:
        guard.check_origin(request)

    app = FastAPIOffline(
        title="Phonograde",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for router in (rest.router, azure.router):
        app.include_router(router, dependencies=[Depends(from_allowed_origin)])
    app.include_router(live.router)
    app.include_router(tutor.router)
    app.add_api_route("/healthz", _healthy, summary="Check that the gateway is running")
    for kind in (HTTPException, PhonogradeError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=guard.origins,
        allow_methods=["POST"],
        allow_headers=["*"],
        expose_headers=["X-Request-Id"],
    )
    return Traffic(app, APIS)


async def _healthy() -> dict[str, str]:
    return {"status": "ok"}


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors())
    assert isinstance(error, HTTPException | PhonogradeError)
    refusal = problem(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    if refusal.error.status == HTTPStatus.TOO_MANY_REQUESTS:
        headers = {"Retry-After": "1"}
    return JSONResponse(refusal.model_dump(), refusal.error.status, headers)
