"""The recognizer's gRPC shell: a thread for each stream, and a refusal at capacity."""

import threading
from collections.abc import Iterator

import grpc

from phonograde_common.errors import BusyError
from phonograde_common.rpc import answering
from phonograde_protos.v1.recognizer_pb2 import AssessRequest, AssessResponse
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerServicer
from phonograde_recognizer import metrics
from phonograde_recognizer.recognizer import Recognizer


class RecognizerService(RecognizerServicer):
    def __init__(self, recognizer: Recognizer, capacity: int) -> None:
        self.recognizer = recognizer
        self.slots = threading.Semaphore(capacity)
        metrics.CAPACITY.set(capacity)

    def Assess(
        self, request_iterator: Iterator[AssessRequest], context: grpc.ServicerContext
    ) -> Iterator[AssessResponse]:
        with answering(context):
            if not self.slots.acquire(blocking=False):
                metrics.REFUSED.inc()
                raise BusyError("the recognizer is at capacity: try again shortly")
            try:
                with metrics.ACTIVE.track_inprogress():
                    yield from self.recognizer.assess(request_iterator)
            finally:
                self.slots.release()
