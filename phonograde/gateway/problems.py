"""Errors as HTTP statuses."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException

from phonograde_common.errors import BusyError, InputError, PhonogradeError

UNAVAILABLE = "the recognizer could not do the work: try again shortly"

log = logging.getLogger("phonograde.gateway")


class Detail(BaseModel):
    status: int
    message: str


class Problem(BaseModel):
    """The body of a refusal, and the last message of a WebSocket that fails."""

    error: Detail


def problem(error: HTTPException | PhonogradeError) -> Problem:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, InputError):
        status, message = HTTPStatus.BAD_REQUEST, str(error)
    elif isinstance(error, BusyError):
        status, message = HTTPStatus.TOO_MANY_REQUESTS, str(error)
    else:
        log.warning("%s", error)  # it names our own hosts, which the caller need not know
        status, message = HTTPStatus.SERVICE_UNAVAILABLE, UNAVAILABLE
    return Problem(error=Detail(status=status, message=message))


def invalid(errors: Sequence[Mapping[str, Any]]) -> InputError:
    """The first of Pydantic's complaints, as one line."""
    place = "".join(f"{str(part)[:40]}: " for part in errors[0]["loc"][-1:])
    return InputError(place + errors[0]["msg"])
