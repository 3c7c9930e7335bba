"""A stream's work comes in steps, so that a server can do the same step for many streams."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from phonograde_common.batches import grade_in_order
from phonograde_protos.v1.grader_pb2 import GradeRequest, GradeResponse
from phonograde_protos.v1.recognizer_pb2 import AssessResponse
from phonograde_recognizer.peers import GraderPeer


@dataclass
class Grading:
    """The work goes on once its driver has set `responses`."""

    requests: Sequence[GradeRequest]
    responses: Sequence[GradeResponse] = ()


STAGE_END = None
Step = AssessResponse | Grading | None
Work = Iterator[Step]


def alone(work: Iterable[Step], grader: GraderPeer) -> list[AssessResponse]:
    """Does the work at once, on this thread."""
    responses = []
    for step in work:
        if isinstance(step, Grading):
            step.responses = grade_in_order(grader.grade, step.requests)
        elif step is not STAGE_END:
            responses.append(step)
    return responses
