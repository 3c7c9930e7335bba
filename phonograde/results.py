"""Messages as JSON, and the names of their parts."""

from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from phonograde_protos.v1.assessment_pb2 import Result, Status

SCORES = ("total", "accuracy", "fluency", "prosody", "completeness")


def as_dict(message: Message) -> dict[str, Any]:
    """Field names as in the .proto files, with defaults written out."""
    return MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def status_name(result: Result) -> str:
    """Such as "ok" or "no_speech"."""
    return Status.Name(result.status).removeprefix("STATUS_").lower()
