"""A stream's work comes in steps, so that a server can do the same step for many streams."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from phonograde_protos.v1.grader_pb2 import GradeRequest, GradeResponse
from phonograde_protos.v1.recognizer_pb2 import AssessResponse
from phonograde_recognizer.peers import GraderPeer


@dataclass
class Grading:
    """The work goes on once its driver has set `response`."""

    request: GradeRequest
    response: GradeResponse | None = None


STAGE_END = None
Step = AssessResponse | Grading | None
Work = Iterator[Step]


def alone(work: Iterable[Step], grader: GraderPeer) -> list[AssessResponse]:
    """Does the work at once, on this thread."""
    responses = []
    for step in work:
        if isinstance(step, Grading):
            step.response = grader.grade(step.request)
        elif step is not STAGE_END:
            responses.append(step)
    return responses
