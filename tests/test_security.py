"""API keys, TLS, and what is kept of a learner's reading."""

import json
import logging
import os
import socket
import ssl
import subprocess
import sys
from http.client import HTTPSConnection
from pathlib import Path

import grpc
import pytest
import redis
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from phonograde import Client
from phonograde.load.usage import scrape
from phonograde_common.errors import AuthError, InputError, UnavailableError
from phonograde_common.logs import JsonFormatter
from phonograde_common.rpc import Access, open_channel
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, RulePack
from phonograde_protos.v1.ern_compiler_pb2_grpc import ErnCompilerStub
from phonograde_protos.v1.grader_pb2 import SummarizeRequest
from phonograde_protos.v1.grader_pb2_grpc import GraderStub
from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer.peers import RemoteGrader
from tests.operations import (
    Stream,
    certificate,
    eventually,
    logs,
    metric,
    post_sample,
    unseen_config,
)
from tests.processes import RedisServer, Service, free_port, run
from tests.speech import PROMPT, SAMPLE

OLD_KEY, NEW_KEY, PASSWORD = "old-key-" * 3, "new-key-" * 3, "redis-password"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A server with two keys and TLS, and its Redis with a password and TLS."""
    secrets, home = tmp_path_factory.mktemp("secrets"), tmp_path_factory.mktemp("home")
    cert, key = certificate(secrets)
    (secrets / "keys").write_text(f"{OLD_KEY}\n{NEW_KEY}\n")
    redis_port, health_port, http_port = free_port(), free_port(), free_port()
    url = f"rediss://:{PASSWORD}@127.0.0.1:{redis_port}?ssl_ca_certs={cert}"
    with (
        RedisServer(
            "--tls-port", str(redis_port), "--tls-cert-file", cert, "--tls-key-file", key,
            "--tls-auth-clients", "no", "--requirepass", PASSWORD,
        ),
        Service(
            "--api-key-file", secrets / "keys", "--tls-cert", cert, "--tls-key", key,
            "--health-port", health_port, "--http-port", http_port, "--log-level", "debug",
            "--workers", 1,
            env=os.environ | {"PHONOGRADE_REDIS_URL": url, "HOME": str(home), "TMPDIR": str(home)},
            cwd=home,
        ) as service,
    ):  # fmt: skip
        service.cert, service.redis, service.home = cert, redis.Redis.from_url(url), home
        service.health_port, service.http_port = health_port, http_port
        yield service


def client_of(service, key=NEW_KEY):
    return Client(service.address, Access(key, ca_file=service.cert))


def test_the_default_is_loopback(server):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    sockets += [line.split() for line in Path("/proc/net/tcp6").read_text().splitlines()[1:]]
    for port in (server.port, server.metrics_port):
        bound = [row[1] for row in sockets if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
        assert bound and all(address.endswith(f"0100007F:{port:04X}") for address in bound)


@pytest.mark.parametrize(
    ("options", "environment", "advice"),
    [
        ("--host 0.0.0.0", {}, "--no-auth"),
        ("--host :: --only gateway --recognizer 127.0.0.1:1 --http-port 0", {}, "--no-auth"),
        ("--host 0.0.0.0", {"PHONOGRADE_API_KEYS": ""}, "16 ASCII characters"),
        ("", {"PHONOGRADE_API_KEYS": f"{NEW_KEY},short"}, "16 ASCII characters"),
        ("--no-auth", {"PHONOGRADE_API_KEYS": NEW_KEY}, "choose one"),
        (f"--tls-cert {SAMPLE}", {}, "go together"),
        (f"--tls-cert {SAMPLE} --tls-key {SAMPLE}", {}, "PEM"),
        (f"--only grader --redis-url redis://:{PASSWORD}@127.0.0.1?nonsense=1", {}, "Redis URL"),
    ],
    ids=range(8),
)
def test_an_unsafe_or_broken_setup_is_refused_in_one_line(options, environment, advice):
    done = run("serve", "--port", 0, *options.split(), env=os.environ | environment, timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and advice in line
    assert NEW_KEY not in line and PASSWORD not in line


@pytest.mark.parametrize("option", ["--port", "--metrics-port"])
def test_a_port_in_use_is_named(option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("serve", "--only", "grader", "--port", 0, option, port, timeout=60)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and f"port {port}" in line


@pytest.mark.parametrize("key", [OLD_KEY, NEW_KEY])
def test_each_key_works_over_tls(secured, local, key):
    with client_of(secured, key) as client:
        assert client.assess(SAMPLE, PROMPT) == local.assess(SAMPLE, PROMPT)


@pytest.mark.parametrize("key", ["", NEW_KEY[:-1], NEW_KEY + "x"])
def test_no_service_answers_without_a_key(secured, key):
    with client_of(secured, key) as client:
        with pytest.raises(AuthError):
            client.assess(SAMPLE, PROMPT)
        for method, request in (
            (ErnCompilerStub(client.channel).Compile, CompileRequest(text="hello")),
            (GraderStub(client.channel).Summarize, SummarizeRequest()),
        ):
            call = method.future(request, metadata=client.access.metadata)
            assert call.code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_recognizer_with_the_wrong_key_does_not_blame_the_learner(secured):
    grader = RemoteGrader(secured.address, Access("wrong", ca_file=secured.cert))
    with pytest.raises(UnavailableError, match="recognizer's API key"):
        grader.summarize(SummarizeRequest())


@pytest.mark.parametrize("tls", [False, True], ids=["plain text", "untrusted"])
def test_tls_cannot_be_skipped(secured, tls):
    with open_channel(secured.address, Access(tls=tls)) as channel:
        call = Stream(channel, metadata=Access(NEW_KEY).metadata).call
        assert call.code() == grpc.StatusCode.UNAVAILABLE


def test_the_probe_port_answers_probes_and_nothing_else(secured):
    with grpc.insecure_channel(f"127.0.0.1:{secured.health_port}") as channel:
        assert HealthStub(channel).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
        call = Stream(channel, metadata=Access(NEW_KEY).metadata).call
        assert call.code() == grpc.StatusCode.UNIMPLEMENTED


def test_the_gateway_has_the_same_keys_and_certificate(secured):
    context = ssl.create_default_context(cafile=secured.cert)
    for key, status in (("wrong", 401), (OLD_KEY, 200)):
        connection = HTTPSConnection("127.0.0.1", secured.http_port, context=context)
        assert post_sample(connection, key, b"" if status == 401 else None).status == status


def test_redis_is_used_with_a_password_over_tls(secured):
    before = secured.redis.dbsize()
    with client_of(secured) as client:
        eventually(
            lambda: client.assess(SAMPLE, unseen_config()) and secured.redis.dbsize() > before
        )
    assert metric(secured, "redis_failures_total{cause=corrupt}") == 0


def test_a_reading_is_neither_logged_nor_stored(secured):
    name = "wilhelmina"
    with client_of(secured) as client:
        list(client.stream([bytes(6400)], f"I am {name}", request_id=f"not plain: {name}"))
        for config in (
            AssessConfig(text="a", grader=name),
            AssessConfig(text="a", rules=RulePack(l1=name)),
        ):
            with pytest.raises(InputError, match=name):
                client.assess(SAMPLE, config)
    assert any(line.get("code") == "INVALID_ARGUMENT" for line in logs(secured))
    stored = [key + secured.redis.get(key) for key in secured.redis.scan_iter()]
    shown = repr([secured.output(), scrape(f"127.0.0.1:{secured.metrics_port}"), stored]).lower()
    assert not [secret for secret in (name, "brothers", NEW_KEY, PASSWORD) if secret in shown]
    assert not list(secured.home.iterdir())


@pytest.mark.parametrize(
    "use",
    [
        ["-m", "phonograde", "assess", SAMPLE, "--text", PROMPT],
        ["-c", f"from phonograde import Client; Client().assess({str(SAMPLE)!r}, {PROMPT!r})"],
        ["-c", "import phonograde_grader.grader as library; library.Grader()"],
    ],
)
def test_onnx_runtime_keeps_no_telemetry(use, tmp_path):
    """With telemetry on, it puts a device id and its queue of reports in the home folder."""
    kept = {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    subprocess.run([sys.executable, *use], env=kept | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_a_crash_is_logged_without_its_message():
    try:
        {}[PROMPT]
    except KeyError:
        record = logging.makeLogRecord(
            {"msg": "failed", "levelname": "E", "exc_info": sys.exc_info()}
        )
    line = JsonFormatter().format(record)
    assert json.loads(line)["error"] == "KeyError" and __file__ in line and PROMPT not in line
