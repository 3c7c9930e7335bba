"""The tutor page's files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse

from phonograde_common.packs import BUILT_IN
from phonograde_common.phones import PHONES, SCHWA, ipa

STATIC = Path(__file__).parent / "static"
# Not left to `mimetypes`, which on some systems calls JavaScript plain text.
TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
FILES = {path.name: path for path in STATIC.iterdir() if path.suffix in TYPES}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def page() -> FileResponse:
    return await static("index.html")


@router.get("/tutor/settings")
async def settings(request: Request) -> dict[str, object]:
    return {
        "ipa": {phone: ipa([phone]) for phone in (*PHONES, SCHWA, "ER0")},
        "packs": list(BUILT_IN),
        "needs_token": bool(request.state.guard.secrets),
    }


@router.get("/tutor/{name}")
async def static(name: str) -> FileResponse:
    if name not in FILES:
        raise HTTPException(404)
    return FileResponse(FILES[name], headers=HEADERS, media_type=TYPES[FILES[name].suffix])
