"""What a server runs, as its front and its workers both need to know."""

from dataclasses import dataclass
from pathlib import Path

from phonograde_common.rpc import Access
from phonograde_protos.v1 import ern_compiler_pb2, grader_pb2, recognizer_pb2

SERVICES = {
    "ern-compiler": ern_compiler_pb2.DESCRIPTOR.services_by_name["ErnCompiler"],
    "recognizer": recognizer_pb2.DESCRIPTOR.services_by_name["Recognizer"],
    "grader": grader_pb2.DESCRIPTOR.services_by_name["Grader"],
}


@dataclass(frozen=True)
class Settings:
    services: list[str]
    redis_url: str | None
    compiler: str | None  # an address, where the service runs elsewhere
    grader: str | None
    access: Access  # to those two
    grader_files: list[Path]
    vosk_model: Path | None
    vosk_workers: int
    log_level: str
