"""What the recognizer needs of the other two services, and the way to them over gRPC."""

import time
from functools import cached_property
from typing import Protocol

import grpc

from phonograde_common.errors import InputError, PhonogradeError, UnavailableError
from phonograde_common.logs import request_id
from phonograde_common.rpc import REQUEST_ID, Access, calling, open_channel
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, CompileResponse
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from phonograde_protos.v1.grader_pb2 import (
    GradeBatchRequest,
    GradeBatchResponse,
    GradeRequest,
    GradeResponse,
    SummarizeRequest,
    SummarizeResponse,
)
from phonograde_protos.v1.grader_pb2_grpc import GraderStub
from phonograde_recognizer import metrics

PAUSE_SECONDS = 0.05  # before the second retry, and each one after it
TRANSIENT = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
}


class CompilerPeer(Protocol):
    def compile(self, request: CompileRequest) -> CompileResponse: ...


class GraderPeer(Protocol):
    def grade(self, request: GradeRequest) -> GradeResponse: ...

    def grade_batch(self, batch: GradeBatchRequest) -> GradeBatchResponse: ...

    def summarize(self, request: SummarizeRequest) -> SummarizeResponse: ...


class _Remote:
    """Neither service keeps anything between calls, so a failed call is simply made again."""

    name: str
    call_seconds: float  # after this a replica counts as hung, and the next one is asked
    patience_seconds: float

    def __init__(self, address: str, access: Access) -> None:
        self.address, self.access = address, access
        self.retries = metrics.RETRIES.labels(self.name)

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (*self.access.metadata, (REQUEST_ID, request_id.get()))

    def _call[Request, Response](
        self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request
    ) -> Response:
        deadline, pause = time.monotonic() + self.patience_seconds, 0.0
        with calling(f"the {self.name}"):
            while True:
                try:
                    return method(request, timeout=self.call_seconds, metadata=self.metadata)
                except grpc.RpcError as error:
                    if error.code() == grpc.StatusCode.UNAUTHENTICATED:  # not the learner's key
                        problem = f"the {self.name} refuses the recognizer's API key"
                        raise UnavailableError(problem) from None
                    if error.code() not in TRANSIENT or time.monotonic() > deadline:
                        raise
                self.retries.inc()
                time.sleep(pause)
                pause = PAUSE_SECONDS


class RemoteCompiler(_Remote):
    """Gives up soon: the learner has not started, and a stream that waits holds a slot."""

    name, call_seconds, patience_seconds = "compiler", 30.0, 2.0

    @cached_property
    def stub(self) -> ErnCompilerStub:
        """Made on first use, as a channel must not cross a fork."""
        return ErnCompilerStub(open_channel(self.address, self.access))

    def compile(self, request: CompileRequest) -> CompileResponse:
        return self._call(self.stub.Compile, request)


class RemoteGrader(_Remote):
    """Waits for a restart, rather than lose a reading."""

    name, call_seconds, patience_seconds = "grader", 2.0, 20.0

    @cached_property
    def stub(self) -> GraderStub:
        return GraderStub(open_channel(self.address, self.access))

    def grade(self, request: GradeRequest) -> GradeResponse:
        return self._call(self.stub.Grade, request)

    def grade_batch(self, batch: GradeBatchRequest) -> GradeBatchResponse:
        """Tried once: if it fails, each stream asks for itself."""
        try:
            with calling("the grader"):
                return self.stub.GradeBatch(batch, self.call_seconds, self.metadata)
        except PhonogradeError as error:
            if not isinstance(error, InputError):  # a client's fault raises no alert
                self.retries.inc()
            raise

    def summarize(self, request: SummarizeRequest) -> SummarizeResponse:
        return self._call(self.stub.Summarize, request)
