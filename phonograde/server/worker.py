"""A worker process: a thread for each socket that the front sends. It ends with the front."""

import io
import logging
import os
import pickle
import select
import socket
import sys
import threading
from collections.abc import Buffer, Iterator
from contextlib import closing, suppress
from functools import cached_property

from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from prometheus_client import REGISTRY, disable_created_metrics

from phonograde.server import wire
from phonograde.server.settings import SERVICES
from phonograde_common.errors import InputError, PhonogradeError
from phonograde_common.logs import request_id
from phonograde_common.rpc import Methods, arrival, lacking, was_live

READ_BYTES = 16 << 10  # a chunk, at one read
# How long a thread that is compiling a long prompt may keep the interpreter from a live stream.
SWITCH_SECONDS = 0.0005
DESCRIPTORS = {method.name: method for service in SERVICES.values() for method in service.methods}

log = logging.getLogger(__name__)


def work(control: socket.socket, methods: Methods) -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    with suppress(ConnectionError):
        control.sendall(wire.frame(wire.MESSAGE, b"%d" % os.getpid()))
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            line = Line(Front(fileno=descriptors[0]), methods)
            threading.Thread(target=line.serve, daemon=True).start()


class Front(socket.socket):
    """Ends as soon as the front hangs up: what an abandoned call has left is not worth decoding."""

    @cached_property
    def hang_up(self) -> select.poll:
        hang_up = select.poll()
        hang_up.register(self, select.POLLRDHUP)
        return hang_up

    def recv_into(self, buffer: Buffer, nbytes: int = 0, flags: int = 0) -> int:
        size = super().recv_into(buffer, nbytes, flags)
        return 0 if self.hang_up.poll(0) else size


class Line:
    """Answers the calls on one socket, one after another."""

    def __init__(self, front: Front, methods: Methods) -> None:
        self.front, self.methods = front, methods
        self.incoming = io.BufferedReader(socket.SocketIO(front, "rb"), READ_BYTES)
        self.outgoing = front.makefile("wb")  # a chunk's responses then wake the front only once

    def serve(self) -> None:
        with suppress(ConnectionError), self.front, self.incoming, self.outgoing:
            try:
                while True:
                    name, _, identity = self._read()[1].decode().partition(" ")
                    request_id.set(identity)
                    self._answer(name)
            except PhonogradeError as error:
                self.outgoing.write(wire.error_frame(error))
            except ConnectionError:
                return
            except Exception:
                log.exception("a call failed")
                failure = PhonogradeError(f"internal error in request {request_id.get()}")
                self.outgoing.write(wire.error_frame(failure))
            self.outgoing.flush()
            # Closing now could fail the front's next write before it has read the error.
            while self.incoming.read1():
                pass

    def _answer(self, name: str) -> None:
        if name == wire.METRICS:
            self._read(), self._read()
            self._send(wire.MESSAGE, pickle.dumps(list(REGISTRY.collect())))
            self._send(wire.END)
        elif DESCRIPTORS[name].client_streaming:
            with closing(self.methods[name](self._requests(name))) as responses:
                for response in responses:
                    self._send(wire.MESSAGE, response.SerializeToString())
            self._send(wire.END, wire.LIVE if was_live.get() else b"")
        else:
            [request] = self._requests(name)
            self._send(wire.MESSAGE, self.methods[name](request).SerializeToString())
            self._send(wire.END)

    def _send(self, kind: int, content: bytes = b"") -> None:
        self.outgoing.write(wire.frame(kind, content))

    def _requests(self, name: str) -> Iterator[Message]:
        parse = GetMessageClass(DESCRIPTORS[name].input_type).FromString
        received = wanted = 0
        lacking.set(0)  # this thread may have served another stream
        while (frame := self._read())[0] == wire.MESSAGE:
            try:
                request = parse(frame[1])
            except DecodeError:
                raise InputError(f"a message is not a request for {name}") from None
            yield request
            received += len(frame[1])
            if received >= wanted and lacking.get():
                wanted = received + lacking.get()
                self._send(wire.WANT, b"%d" % wanted)

    def _read(self) -> tuple[int, bytes]:
        self.outgoing.flush()
        header = self.incoming.read(wire.HEADER.size)
        if len(header) == wire.HEADER.size:
            kind, sent, size = wire.HEADER.unpack(header)
            arrival.set(sent)
            if len(content := self.incoming.read(size)) == size:
                return kind, content
        raise ConnectionAbortedError
