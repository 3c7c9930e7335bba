"""Real-time English pronunciation assessment."""

from phonograde.async_client import AsyncClient
from phonograde.client import Client
from phonograde.microphone import Microphone
from phonograde.results import as_dict
from phonograde_common import __version__
from phonograde_common.errors import (
    AuthError,
    BusyError,
    InputError,
    PhonogradeError,
    UnavailableError,
)
from phonograde_common.rpc import Access
from phonograde_protos.v1.assessment_pb2 import Result, Word
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessResponse

__all__ = [
    "Access",
    "AssessConfig",
    "AssessResponse",
    "AsyncClient",
    "AuthError",
    "BusyError",
    "Client",
    "InputError",
    "Microphone",
    "PhonogradeError",
    "Result",
    "RulePack",
    "UnavailableError",
    "Word",
    "__version__",
    "as_dict",
]
