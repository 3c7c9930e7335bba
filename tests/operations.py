"""Watches and provokes running services."""

import itertools
import json
import queue
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc

from phonograde.audio import in_messages, read_audio
from phonograde.load.usage import scrape
from phonograde_common.rpc import Access
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessRequest
from phonograde_protos.v1.recognizer_pb2_grpc import RecognizerStub
from tests.processes import Service, free_port
from tests.speech import PROMPT, SAMPLE

MESSAGES = list(in_messages(read_audio(SAMPLE)))
CONFIG = AssessConfig(text=PROMPT)
PATIENCE = 60
ANSWERED = {
    "ern-compiler": "calls_total{code=OK,method=Compile}",
    "grader": "calls_total{code=OK,method=Grade}",
    "recognizer": "calls_total{code=OK,method=Assess}",
}
serials = itertools.count()


def eventually(condition, what="it"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{what} never happened"
        time.sleep(0.05)
    return value


def metric(service, name):
    return scrape(f"127.0.0.1:{service.metrics_port}").get(f"phonograde_{name}", 0)


def logs(service):
    return [json.loads(line) for line in service.output().splitlines()]


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listing in lists for child in listing.read_text().split()]


def workers(service):
    [nursery] = children(service.process.pid)
    return children(nursery)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def unseen_config():
    """PROMPT under rules that no cache has met."""
    return AssessConfig(text=PROMPT, rules=RulePack(text="th -> f / # _" + "\n" * next(serials)))


def certificate(folder, *names):
    """A self-signed certificate for loopback and these names, and its key."""
    paths = folder / "tls.crt", folder / "tls.key"
    subjects = ",".join(["IP:127.0.0.1", *(f"DNS:{name}" for name in names)])
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    options = ["-subj", "/CN=test", "-addext", f"subjectAltName={subjects}"]
    outputs = ["-out", paths[0], "-keyout", paths[1]]
    subprocess.run([*command.split(), *options, *outputs], check=True, capture_output=True)
    return paths


class Stream:
    """One call with no retries, fed by hand."""

    def __init__(self, channel, config=CONFIG, metadata=()):
        self.requests = queue.SimpleQueue()
        self.requests.put(AssessRequest(config=config))
        self.call = RecognizerStub(channel).Assess(
            iter(self.requests.get, None), metadata=metadata, timeout=PATIENCE
        )
        self.call.add_callback(lambda: self.requests.put(None))
        self.responses, self.unsent = [], iter(MESSAGES)

    def send(self, count=None, pause=0):
        for audio in itertools.islice(self.unsent, count):
            time.sleep(pause)
            self.requests.put(AssessRequest(audio=audio))

    def begin(self):
        """Sends two seconds of the sample, and waits for the first grade."""
        self.send(20)
        while not any(response.word.grade for response in self.responses):
            self.responses.append(next(self.call))
        return self

    def finish(self):
        """Every response to the whole sample."""
        self.send()
        return self.hang_up()

    def hang_up(self):
        """Every response to what has been sent."""
        self.requests.put(None)
        return [*self.responses, *self.call]


def connect(service):
    """A connection of its own, as a client in another language would make."""
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.http2.bdp_probe", 0)]
    return grpc.insecure_channel(service.address, options)


def address_of(services):
    """What a headless Service's name resolves to."""
    return "ipv4:" + ",".join(service.address for service in services)


class Cluster(ExitStack):
    """Each service in its own processes, with a worker each."""

    def __init__(self, redis_url, replicas, *options):
        super().__init__()
        self.options = ["--workers", 1, "--redis-url", redis_url, *options]
        self.compilers, self.graders = (
            [self._launch(role) for _ in range(replicas)] for role in ("ern-compiler", "grader")
        )
        self.recognizers = [self._launch("recognizer") for _ in range(replicas)]
        self.services = [*self.compilers, *self.graders, *self.recognizers]

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            for service in self.services:
                service.__enter__()
            on_failure.pop_all()
        return self

    def _launch(self, role, port=None):
        options = ["--only", role, *self.options]
        if role == "recognizer":
            options += ["--compiler", address_of(self.compilers)]
            options += ["--grader", address_of(self.graders)]
        service = self.push(Service(*options, port=port or free_port()))
        service.role = role
        return service

    def replace(self, replicas, number):
        """Starts a new process at the address of one that has been told to end."""
        old = replicas[number]
        old.process.wait(PATIENCE)
        replicas[number] = self._launch(old.role, old.port).__enter__()
        return replicas[number]


@contextmanager
def meanwhile(work):
    """Runs `work(stop)` on a thread, and yields its future. `stop` is set when the block ends."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(work, stop)
        finally:
            stop.set()


def post_sample(connection, key, audio=None):
    """The gateway's response, on an `http.client` connection, to an upload of the sample."""
    part = b"--edge\r\nContent-Disposition: form-data; name=%s\r\n\r\n%s\r\n"
    audio = SAMPLE.read_bytes() if audio is None else audio
    body = part % (b'"text"', PROMPT.encode()) + part % (b'"audio"; filename="a.wav"', audio)
    headers = {"Content-Type": "multipart/form-data; boundary=edge", **dict(Access(key).metadata)}
    connection.request("POST", "/v1/assess", body + b"--edge--\r\n", headers)
    return connection.getresponse()
