"""Channels to the services, and Phonograde's errors as gRPC statuses."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import grpc

from phonograde_common.errors import (
    AuthError,
    BusyError,
    InputError,
    MismatchError,
    PhonogradeError,
    UnavailableError,
)

MAX_REQUEST_BYTES = 4 << 20
MAX_RESPONSE_BYTES = 64 << 20
REQUEST_ID = "x-request-id"
KEEPALIVE_MS = 20_000

SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},  # a draining server gets no new calls
}
CHANNEL_OPTIONS = [
    ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.keepalive_timeout_ms", KEEPALIVE_MS // 2),
    ("grpc.http2.max_pings_without_data", 0),
]

CODES: dict[type[PhonogradeError], grpc.StatusCode] = {
    InputError: grpc.StatusCode.INVALID_ARGUMENT,
    AuthError: grpc.StatusCode.UNAUTHENTICATED,
    MismatchError: grpc.StatusCode.FAILED_PRECONDITION,
    BusyError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
ERRORS = {code: kind for kind, code in CODES.items()}

Methods = dict[str, Callable[[Any], Any]]  # a service's calls, by their gRPC names

# When the message in hand reached the server, by `time.monotonic`. It may have waited since.
arrival: ContextVar[float] = ContextVar("arrival")
# The bytes of audio that a stream needs before it has work. Until then, it need not be woken.
lacking: ContextVar[int] = ContextVar("lacking", default=0)
# Whether the stream that has just ended came at the pace of speech, so that a learner is waiting.
was_live: ContextVar[bool] = ContextVar("was_live", default=False)


@dataclass(frozen=True)
class Access:
    """How to get into a server. A `ca_file` implies TLS, and replaces the usual authorities."""

    api_key: str = field(default="", repr=False)
    tls: bool = False
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InputError("an API key must be printable ASCII, on one line")

    @classmethod
    def from_environment(cls) -> Self:
        ca_file = os.environ.get("PHONOGRADE_CA_FILE")
        return cls(
            os.environ.get("PHONOGRADE_API_KEY", "").strip(),
            os.environ.get("PHONOGRADE_TLS") == "1",
            Path(ca_file) if ca_file else None,
        )

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """To pass with every call."""
        return (("authorization", f"Bearer {self.api_key}"),) if self.api_key else ()

    def credentials(self) -> grpc.ChannelCredentials | None:
        if not self.ca_file:
            return grpc.ssl_channel_credentials() if self.tls else None
        try:
            return grpc.ssl_channel_credentials(self.ca_file.read_bytes())
        except OSError as error:
            raise InputError(f"{self.ca_file}: {error.strerror}") from None


OPEN = Access()


def open_channel(address: str, access: Access = OPEN) -> grpc.Channel:
    """Each call goes to the next healthy server among those that the address resolves to."""
    if credentials := access.credentials():
        return grpc.secure_channel(address, credentials, CHANNEL_OPTIONS)
    return grpc.insecure_channel(address, CHANNEL_OPTIONS)


def open_async_channel(address: str, access: Access = OPEN) -> grpc.aio.Channel:
    if credentials := access.credentials():
        return grpc.aio.secure_channel(address, credentials, CHANNEL_OPTIONS)
    return grpc.aio.insecure_channel(address, CHANNEL_OPTIONS)


@contextmanager
def calling(peer: str) -> Iterator[None]:
    """Raises a failed call's status as a Phonograde error."""
    try:
        yield
    except grpc.RpcError as error:
        kind = ERRORS.get(error.code(), UnavailableError)
        details = error.details() or error.code().name
        raise kind(f"{peer}: {details}" if kind is UnavailableError else details) from error
