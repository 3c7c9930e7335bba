"""The grader as the server runs it, with its calls under their gRPC names."""

from collections.abc import Mapping

from phonograde_common.cache import Shared
from phonograde_common.rpc import Methods
from phonograde_grader.formulas import Formula
from phonograde_grader.grader import Grader


class GraderService(Grader):
    def __init__(self, shared: Shared | None, trained: Mapping[str, Formula]) -> None:
        super().__init__(shared, trained)
        self.methods: Methods = {
            "Grade": self.grade,
            "GradeBatch": self.grade_batch,
            "Summarize": self.summarize,
        }
