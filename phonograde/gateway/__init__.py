"""The HTTP gateway: WebSocket, REST, Azure's call and the tutor page, over one gRPC client."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from phonograde_common.rpc import Access


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-origin", action="append", default=[], type=_origin, metavar="ORIGIN",
        help="a site whose pages may call the gateway, as https://app.example; may be repeated",
    )  # fmt: skip


def _origin(text: str) -> str:
    """As a browser sends it: lower case, no path and no default port."""
    match = re.fullmatch(r"([a-z][a-z\d+.-]*)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("must be a scheme and a host, as https://app.example")
    scheme, host, port = match.groups("")
    usual = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if usual else port}"


def start(
    args: argparse.Namespace,
    *,
    host: str,
    port: int,
    recognizer: str,
    access: Access,
    keys: Sequence[str],
    tls: tuple[Path, Path] | None,
) -> Callable[[float], None]:
    """Serves on a background thread. The function returned drains it within so many seconds.

    With no `keys`, nobody is asked for one. `tls` is a certificate and its private key.
    """
    from phonograde.gateway.app import make_app  # the framework is slow to import
    from phonograde.gateway.guard import Guard
    from phonograde.gateway.server import serve

    app = make_app(recognizer, access, Guard(keys, args.allow_origin, host))
    return serve(app, host, port, tls)
