"""The grader as the server runs it, with its calls under their gRPC names."""

from collections.abc import Mapping

from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_common.rpc import MAX_BATCH_WORDS, Methods
from phonograde_grader.formulas import Formula
from phonograde_grader.grader import Grader
from phonograde_protos.v1.grader_pb2 import GradeBatchRequest, GradeBatchResponse


class GraderService(Grader):
    def __init__(self, shared: Shared | None, trained: Mapping[str, Formula]) -> None:
        super().__init__(shared, trained)
        self.methods: Methods = {
            "Grade": self.grade,
            "GradeBatch": self.grade_batch,
            "Summarize": self.summarize,
        }

    def grade_batch(self, batch: GradeBatchRequest) -> GradeBatchResponse:
        if len(batch.requests) > MAX_BATCH_WORDS:
            raise InputError(f"one call may grade {MAX_BATCH_WORDS} words at most")
        return GradeBatchResponse(responses=map(self.grade, batch.requests))
