"""Who may call a server."""

import hmac
import ipaddress
import re
from collections.abc import Sequence

from phonograde_common.errors import AuthError, InputError

KEY = re.compile(r"[!-~]{16,}")


def parse_keys(text: str, source: str) -> list[str]:
    """Keys are separated by commas or white space."""
    keys = text.replace(",", " ").split()
    if not keys or not all(map(KEY.fullmatch, keys)):
        raise InputError(
            f"{source}: expected API keys of 16 ASCII characters or more:"
            " `openssl rand -hex 24` makes one"
        )
    return keys


def check_key(keys: Sequence[str], authorization: str) -> None:
    """With no keys, anyone may call."""
    scheme, _, offered = authorization.partition(" ")
    known = any(hmac.compare_digest(key.encode(), offered.encode()) for key in keys)
    if keys and not (known and scheme.lower() == "bearer"):
        raise AuthError("the API key is missing or wrong: set PHONOGRADE_API_KEY")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
