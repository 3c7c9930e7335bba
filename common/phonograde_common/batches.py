"""Words that are graded together."""

from collections.abc import Callable, Iterable

from phonograde_protos.v1.grader_pb2 import GradeRequest, GradeResponse

MAX_BATCH_WORDS = 64


def grade_in_order(
    grade: Callable[[GradeRequest], GradeResponse], requests: Iterable[GradeRequest]
) -> list[GradeResponse]:
    responses: list[GradeResponse] = []
    for request in requests:
        if request.follows and responses:
            request.context = responses[-1].context
        responses.append(grade(request))
    return responses
