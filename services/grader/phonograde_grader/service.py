"""The grader's gRPC shell."""

import grpc

from phonograde_common.rpc import answering
from phonograde_grader.grader import Grader
from phonograde_protos.v1.grader_pb2 import (
    GradeRequest,
    GradeResponse,
    SummarizeRequest,
    SummarizeResponse,
)
from phonograde_protos.v1.grader_pb2_grpc import GraderServicer


class GraderService(GraderServicer):
    def __init__(self, grader: Grader) -> None:
        self.grader = grader

    def Grade(self, request: GradeRequest, context: grpc.ServicerContext) -> GradeResponse:
        with answering(context):
            return self.grader.grade(request)

    def Summarize(
        self, request: SummarizeRequest, context: grpc.ServicerContext
    ) -> SummarizeResponse:
        with answering(context):
            return self.grader.summarize(request)
