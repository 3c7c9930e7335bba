"""How a call is set up, by either client."""

from collections.abc import Iterator
from contextlib import contextmanager

from phonograde_common.errors import InputError
from phonograde_common.rpc import REQUEST_ID, Access
from phonograde_protos.v1.recognizer_pb2 import AssessConfig

Prompt = str | AssessConfig


def as_config(prompt: Prompt) -> AssessConfig:
    return AssessConfig(text=prompt) if isinstance(prompt, str) else prompt


def file_config(prompt: Prompt) -> AssessConfig:
    """For a decoded file, which always has the default rate and encoding."""
    config = AssessConfig()
    config.CopyFrom(as_config(prompt))
    config.ClearField("sample_rate")
    config.ClearField("encoding")
    return config


def call_metadata(access: Access, request_id: str) -> tuple[tuple[str, str], ...]:
    return (*access.metadata, *([(REQUEST_ID, request_id)] if request_id else []))


@contextmanager
def importing_services() -> Iterator[None]:
    """Explains a failed import where only the client's dependencies are installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is missing: the services run on Linux x86-64 with Python 3.14 only."
            " Elsewhere, give the address of a server (`assess --server HOST:PORT`)"
        ) from error
