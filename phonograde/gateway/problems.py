"""Errors as HTTP statuses."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException

from phonograde_common.errors import BusyError, InputError, PhonogradeError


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
        status, message = HTTPStatus.SERVICE_UNAVAILABLE, str(error)
    return Problem(error=Detail(status=status, message=message))


def invalid(errors: Sequence[Mapping[str, Any]]) -> InputError:
    """The first of Pydantic's complaints, as one line."""
    place = "".join(f"{str(part)[:40]}: " for part in errors[0]["loc"][-1:])
    return InputError(place + errors[0]["msg"])
