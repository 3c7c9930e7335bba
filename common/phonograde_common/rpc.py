"""Phonograde's errors as gRPC statuses, and back."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from phonograde_common.errors import (
    BusyError,
    InputError,
    MismatchError,
    PhonogradeError,
    UnavailableError,
)

MAX_REQUEST_BYTES = 4 << 20
MAX_RESPONSE_BYTES = 64 << 20

CODES: dict[type[PhonogradeError], grpc.StatusCode] = {
    InputError: grpc.StatusCode.INVALID_ARGUMENT,
    MismatchError: grpc.StatusCode.FAILED_PRECONDITION,
    BusyError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
ERRORS = {code: kind for kind, code in CODES.items()}


def open_channel(address: str) -> grpc.Channel:
    options = [
        ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.max_reconnect_backoff_ms", 1000),
    ]
    return grpc.insecure_channel(address, options)


@contextmanager
def answering(context: grpc.ServicerContext) -> Iterator[None]:
    """Ends the call with the status of any Phonograde error."""
    try:
        yield
    except PhonogradeError as error:
        context.abort(CODES.get(type(error), grpc.StatusCode.INTERNAL), str(error))


@contextmanager
def calling(peer: str) -> Iterator[None]:
    """Raises a failed call's status as a Phonograde error."""
    try:
        yield
    except grpc.RpcError as error:
        kind = ERRORS.get(error.code(), UnavailableError)
        details = error.details() or error.code().name
        raise kind(f"{peer}: {details}" if kind is UnavailableError else details) from error
