"""Real-time English pronunciation assessment."""

from phonograde.client import Client
from phonograde.results import as_dict
from phonograde_common import __version__
from phonograde_common.errors import BusyError, InputError, PhonogradeError, UnavailableError
from phonograde_protos.v1.assessment_pb2 import Result, Word
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessResponse

__all__ = [
    "AssessConfig",
    "AssessResponse",
    "BusyError",
    "Client",
    "InputError",
    "PhonogradeError",
    "Result",
    "UnavailableError",
    "Word",
    "__version__",
    "as_dict",
]
