"""What the recognizer needs of the other two services, and the way to them over gRPC."""

from typing import Protocol

from phonograde_common.rpc import calling, open_channel
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, CompileResponse
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from phonograde_protos.v1.grader_pb2 import (
    GradeRequest,
    GradeResponse,
    SummarizeRequest,
    SummarizeResponse,
)
from phonograde_protos.v1.grader_pb2_grpc import GraderStub

COMPILE_SECONDS = 30.0
GRADE_SECONDS = 10.0


class CompilerPeer(Protocol):
    def compile(self, request: CompileRequest) -> CompileResponse: ...


class GraderPeer(Protocol):
    def grade(self, request: GradeRequest) -> GradeResponse: ...

    def summarize(self, request: SummarizeRequest) -> SummarizeResponse: ...


class RemoteCompiler:
    def __init__(self, address: str) -> None:
        self.stub = ErnCompilerStub(open_channel(address))

    def compile(self, request: CompileRequest) -> CompileResponse:
        with calling("the ERN compiler"):
            return self.stub.Compile(request, timeout=COMPILE_SECONDS)


class RemoteGrader:
    def __init__(self, address: str) -> None:
        self.stub = GraderStub(open_channel(address))

    def grade(self, request: GradeRequest) -> GradeResponse:
        with calling("the grader"):
            return self.stub.Grade(request, timeout=GRADE_SECONDS, wait_for_ready=True)

    def summarize(self, request: SummarizeRequest) -> SummarizeResponse:
        with calling("the grader"):
            return self.stub.Summarize(request, timeout=GRADE_SECONDS, wait_for_ready=True)
