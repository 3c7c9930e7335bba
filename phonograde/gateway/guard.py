"""Who may call: API keys, the short-lived tokens made from them, and origins."""

import hashlib
import hmac
import time
from collections.abc import Sequence
from http import HTTPStatus

import jwt
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from phonograde_common.security import is_loopback

TOKEN_SECONDS = 600
MAX_TOKEN_SECONDS = 3600
ALGORITHM = "HS256"


def credential(connection: HTTPConnection) -> str:
    """The key or token in the headers, if any."""
    scheme, _, value = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    return connection.headers.get("ocp-apim-subscription-key", "")


class Guard:
    """A token is signed with a secret derived from the key that asked for it. So every replica
    with that key accepts it, and withdrawing the key withdraws its tokens."""

    def __init__(self, keys: Sequence[str], origins: Sequence[str], host: str) -> None:
        self.origins = list(origins)
        self.local_only = not keys and is_loopback(host)
        self.secrets = {key: _secret(key) for key in keys}
        self.by_id = {_secret_id(secret): secret for secret in self.secrets.values()}

    def check_origin(self, connection: HTTPConnection) -> None:
        """Browsers name the page that calls. Other clients send no origin."""
        origin = connection.headers.get("origin")
        if origin is None or origin in self.origins:
            return
        own = origin.partition("://")[2] == connection.headers.get("host")
        # Any site can point a name of its own at loopback, and so look like our page.
        if not own or (self.local_only and not is_loopback(connection.url.hostname or "")):
            raise HTTPException(
                HTTPStatus.FORBIDDEN, "this page's origin is not listed with --allow-origin"
            )

    def check(self, presented: str) -> None:
        """Accepts a key or a token."""
        if not self.secrets or self._secret_of(presented):
            return
        if not presented:
            raise _refusal("an API key or a token is needed")
        try:
            secret = self.by_id[jwt.get_unverified_header(presented)["kid"]]
            jwt.decode(presented, _signer(secret), [ALGORITHM], options={"require": ["exp"]})
        except jwt.ExpiredSignatureError:
            raise _refusal("the token has expired") from None
        except jwt.InvalidTokenError, KeyError:
            raise _refusal("the API key or token is not valid") from None

    def issue(self, key: str, seconds: int = TOKEN_SECONDS) -> str:
        """Without keys it still gives a token, so that an app's code is the same everywhere."""
        secret = self._secret_of(key) if self.secrets else bytes(32)
        if not secret:
            raise _refusal("a valid API key is needed to get a token")
        claims = {"exp": int(time.time()) + seconds}
        return jwt.encode(claims, _signer(secret), ALGORITHM, {"kid": _secret_id(secret)})

    def _secret_of(self, presented: str) -> bytes | None:
        for key, secret in self.secrets.items():
            if hmac.compare_digest(key.encode(), presented.encode()):
                return secret
        return None


def _secret(key: str) -> bytes:
    # Slow on purpose: a token lets its holder test guesses at the key.
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"phonograde token", 50_000)


def _signer(secret: bytes) -> jwt.Key:
    return jwt.Key.from_secret(secret, ALGORITHM)


def _secret_id(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()[:16]


def _refusal(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})
