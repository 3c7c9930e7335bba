"""Frames between the front and its workers: a kind, a time, a size, then that many bytes.

A call is CALL, its MESSAGEs and END. The answer is its MESSAGEs, then END or ERROR. Either side
abandons a call by closing the socket. With WANT, a worker says how many bytes a stream's messages
must total before it has more to do.
"""

import pickle
import struct
import time

from phonograde_common.errors import PhonogradeError

CALL, MESSAGE, END, ERROR, WANT = range(5)
HEADER = struct.Struct("<BdI")
LIVE = b"live"  # in the END of a stream whose learner was waiting for it
METRICS = "metrics"  # the one method that is not a service's


def frame(kind: int, content: bytes = b"") -> bytes:
    return HEADER.pack(kind, time.monotonic(), len(content)) + content


def error_frame(error: PhonogradeError) -> bytes:
    return frame(ERROR, pickle.dumps(error))
