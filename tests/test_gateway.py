"""REST and WebSocket, against `phonograde serve`."""

import json
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2 as httpx
import pytest
from websockets.exceptions import ConnectionClosed

from phonograde import AssessConfig, Client, RulePack, as_dict
from phonograde.gateway import live, uploads
from phonograde.gateway.server import MAX_FRAME_BYTES
from tests.operations import MESSAGES
from tests.processes import run
from tests.speech import PROMPT, SAMPLE
from tests.web import END, OPENING, Gateway, finish, wav


@pytest.fixture(scope="module")
def gateway():
    with Gateway("--max-streams", 4) as server:
        yield server


def test_every_way_in_gives_the_same_grades(gateway):
    with Client(gateway.address) as client:
        by_grpc = [as_dict(event) for event in client.stream_file(SAMPLE, PROMPT)]
    result = by_grpc[-1]["result"]
    assert max(result["words"], key=lambda word: word["gradation"])["text"] in ("three", "rice")
    assert gateway.stream(OPENING, *MESSAGES, END) == (by_grpc, 1000)
    assert gateway.assess().json() == result
    assert json.loads(run("assess", SAMPLE, "--text", PROMPT, "--json").stdout) == result


def test_form_fields_reach_the_recognizer(gateway):
    config = AssessConfig(
        text=PROMPT, rules=RulePack(l1="mandarin"), nbest=2, grader="rules", strictness=0.9
    )
    with Client(gateway.address) as client:
        expected = as_dict(client.assess(SAMPLE, config))
    assert gateway.assess(l1="mandarin", nbest=2, grader="rules", strictness=0.9).json() == expected


def test_silence_is_a_result(gateway):
    response = gateway.assess(wav(bytes(32_000)))
    assert (response.status_code, response.json()["status"]) == (200, "STATUS_NO_SPEECH")


@pytest.mark.parametrize(
    ("audio", "fields", "reason"),
    [
        (b"not audio at all" * 100, {}, "not audio"),
        (b"", {}, "not audio"),
        (None, {"text": ""}, "field text"),
        (None, {"text": "?!"}, "no words"),
        (None, {"text": "a " * 10_001}, "20,000"),
        (None, {"nbest": "many"}, "nbest"),
        (None, {"strictness": "nan"}, "strictness"),
        (None, {"l1": "martian"}, "martian"),
        (None, {"txet": "hello"}, "txet"),
    ],
    ids=range(9),
)
def test_bad_uploads_are_explained(gateway, audio, fields, reason):
    response = gateway.assess(audio, **fields)
    assert response.status_code == 400
    assert reason in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("kind", "body", "status"),
    [
        ("application/json", b"{}", 415),
        ("multipart/form-data", b"", 400),
        ("multipart/form-data; boundary=x", b"\xff\x00 junk", 400),
        ("multipart/form-data; boundary=x", b"--x--\r\n", 400),
    ],
)
def test_malformed_bodies_are_refused(gateway, kind, body, status):
    response = gateway.call("POST", "/v1/assess", content=body, headers={"Content-Type": kind})
    assert response.status_code == response.json()["error"]["status"] == status


def upload_head(length):
    """A request up to the first byte of its file."""
    return (
        f"POST /v1/assess HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        '--x\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
    ).encode()


def test_an_oversized_body_is_refused_before_it_is_sent(gateway):
    with socket.create_connection(("127.0.0.1", gateway.http_port), 60) as connection:
        connection.sendall(upload_head(uploads.MAX_BODY_BYTES + 1))
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_unstated_length_is_limited_too(gateway):
    start = upload_head(0).split(b"\r\n\r\n", 1)[1]
    body = iter([start, bytes(uploads.MAX_BODY_BYTES)])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert gateway.call("POST", "/v1/assess", content=body, headers=headers).status_code == 413


def test_a_small_file_of_long_audio_is_refused(gateway):
    response = gateway.assess(wav(bytes(8000 * (uploads.MAX_AUDIO_SECONDS + 1)), 8000, 1))
    assert response.status_code == 413
    assert "minutes" in response.json()["error"]["message"]


def test_uploads_never_reach_the_disk(gateway):
    def open_files():
        links = Path(f"/proc/{gateway.process.pid}/fd").iterdir()
        return {link.resolve() for link in links if link.is_file()}

    before = open_files()
    with socket.create_connection(("127.0.0.1", gateway.http_port), 60) as connection:
        connection.sendall(upload_head(uploads.MAX_BODY_BYTES) + bytes(24 << 20))
        assert open_files() <= before


@pytest.mark.parametrize(
    "frames",
    [
        [b"audio first"],
        ["not json"],
        ["[]"],
        ["[" * 100_000],
        ['{"config": {"txet": "a"}}'],
        ['{"config": {"text": 5}}'],
        ['{"config": {"text": "a", "rules": 7}}'],
        ['{"config": {"text": "\\ud800"}}'],
        ['{"config": {"text": "a", "nbest": 1e99}}'],
        ['{"config": {"text": "a", "sample_rate": 1}}'],
        ['{"config": {"text": "하나하나하나하나하나하나하나하나하나하나하나하나하나하나하나"}}'],
        [OPENING, MESSAGES[0], OPENING],
        [OPENING, '{"end": false}'],
    ],
    ids=range(13),
)
def test_malformed_frames_get_a_message_and_a_close_code(gateway, frames):
    events, code = gateway.stream(*frames)
    assert (code, events[-1]["error"]["status"]) == (4400, 400)
    assert "Traceback" not in gateway.output() and '"stack"' not in gateway.output()


def test_an_oversized_frame_closes_the_stream(gateway):
    with gateway.connect() as stream:
        # Only the header of a masked binary frame, so that the reply is not lost in a reset.
        stream.socket.sendall(b"\x82\xff" + (MAX_FRAME_BYTES + 1).to_bytes(8) + bytes(4))
        assert finish(stream) == ([], 1009)


def test_a_full_recognizer_refuses_and_a_vanished_client_frees_its_place(gateway):
    def admitted():
        """Abandoned streams give their places up soon, not at once."""
        for _ in range(1000):
            stream = held.enter_context(gateway.connect())
            with suppress(ConnectionClosed):
                stream.send(OPENING)
                stream.send(b"".join(MESSAGES[:15]))
            if "error" not in json.loads(stream.recv(60)):
                return stream
        pytest.fail("no place was freed")

    with ExitStack() as held:
        streams = [admitted() for _ in range(4)]
        assert gateway.stream(OPENING, END)[1] == live.CLOSE_BASE + 429
        refused = gateway.assess()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        streams[0].socket.shutdown(socket.SHUT_RDWR)
        for stream in [admitted(), *streams[1:]]:
            assert finish(stream, END)[1] == 1000


def test_calls_are_counted_and_logged_without_their_contents(gateway):
    response = gateway.assess(text="xylophone secret", headers={"X-Request-Id": "lesson-7"})
    assert response.headers["X-Request-Id"] == "lesson-7"
    assert gateway.assess(text="xylophone{?}").status_code == 400
    page = httpx.get(f"http://127.0.0.1:{gateway.metrics_port}/metrics", trust_env=False).text
    assert 'phonograde_gateway_requests_total{api="assess",code="200"}' in page
    lines = [json.loads(line) for line in gateway.output().splitlines() if "lesson-7" in line]
    assert len({line["logger"] for line in lines}) > 1
    assert "xylophone" not in gateway.output()


def test_openapi_describes_the_form_and_the_result(gateway):
    operation = gateway.call("GET", "/openapi.json").json()["paths"]["/v1/assess"]["post"]
    form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert {"audio", "text", "l1"} <= form["properties"].keys()
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    word = schema["properties"]["words"]["items"]
    assert {*word["required"]} <= {*gateway.assess().json()["words"][0]} <= {*word["properties"]}


def test_a_name_pointed_at_loopback_is_not_our_own_page(gateway):
    assert gateway.assess(headers={"Origin": gateway.url}).status_code == 200
    headers = {"Origin": "http://other.example", "Host": "other.example"}
    assert gateway.assess(headers=headers).status_code == 403
