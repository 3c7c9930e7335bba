"""Keys, tokens, origins and replicas of the gateway."""

import json
import socket
import time

import jwt
import pytest

from tests.operations import MESSAGES
from tests.processes import free_port, run
from tests.speech import PROMPT, SAMPLE
from tests.web import END, KEY, OPENING, Gateway, azure, bearer, finish

OLD_KEY = "second-key-0123456789abcdef"
SITE = "https://app.example"


@pytest.fixture(scope="module")
def gateway():
    options = "--allow-origin", "HTTPS://App.Example:443/"
    with Gateway(*options, keys=f"{OLD_KEY},{KEY}") as server:
        yield server


def opening(token):
    return json.dumps({"config": {"text": PROMPT}, "token": token})


def test_a_key_or_its_token_is_needed(gateway):
    header = jwt.get_unverified_header(gateway.token())
    forged = jwt.encode({"exp": 2**40}, jwt.Key.from_secret(bytes(32), "HS256"), "HS256", header)
    for secret in ("wrong", forged, gateway.token()[:-4]):
        assert gateway.assess(headers=bearer(secret)).status_code == 401
        assert gateway.stream(opening(secret), END)[1] == 4401
    assert gateway.assess().status_code == 401
    assert gateway.stream(OPENING, END)[1] == 4401
    assert gateway.stream(opening("ключ"), END)[1] == 4401
    for secret in (KEY, gateway.token()):
        assert gateway.assess(headers=bearer(secret)).status_code == 200
        assert gateway.stream(opening(secret), END)[1] == 1000
        assert gateway.stream(OPENING, END, additional_headers=bearer(secret))[1] == 1000
        assert secret not in gateway.output()
    assert gateway.call("GET", "/healthz").status_code == 200


def test_a_token_expires_and_cannot_renew_itself(gateway):
    assert gateway.call("POST", "/v1/token", headers=bearer(gateway.token())).status_code == 401
    assert gateway.call("POST", "/v1/token?seconds=3601", headers=bearer(KEY)).status_code == 400
    token = gateway.token(seconds=1)
    time.sleep(1.1)
    assert "expired" in gateway.assess(headers=bearer(token)).json()["error"]["message"]


@pytest.mark.parametrize(
    ("origin", "allowed"), [(SITE, True), (f"{SITE}.other.example", False), ("null", False)]
)
def test_only_listed_origins_may_call(gateway, origin, allowed):
    response = gateway.assess(headers=bearer(KEY) | {"Origin": origin})
    assert response.status_code == (200 if allowed else 403)
    assert response.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)
    assert gateway.stream(opening(KEY), END, origin=origin)[1] == (1000 if allowed else 4403)


def test_a_replica_takes_the_tokens_of_its_keys_and_drains(gateway, monkeypatch):
    monkeypatch.setenv("PHONOGRADE_API_KEY", KEY)
    with Gateway.before(gateway.address, keys=KEY) as replica:
        assert replica.assess(headers=bearer(gateway.token(OLD_KEY))).status_code == 401
        with replica.connect() as stream:
            stream.send(opening(gateway.token()))
            stream.send(b"".join(MESSAGES[:15]))
            assert "error" not in json.loads(stream.recv(60))
            replica.process.terminate()
            with pytest.raises(ConnectionError):
                for _ in range(1200):
                    socket.create_connection(("127.0.0.1", replica.http_port)).close()
                    time.sleep(0.05)
            events, code = finish(stream, *MESSAGES[15:], END)
        assert code == 1000
        assert events[-1]["result"] == gateway.assess(headers=bearer(KEY)).json()
        assert replica.process.wait(60) == 0


def test_a_missing_recognizer_is_a_503_that_names_no_host():
    with Gateway.before(f"127.0.0.1:{free_port()}") as alone:
        response = alone.assess()
        assert response.status_code == 503 and "127.0.0.1" not in response.text
        assert alone.stream(OPENING, END)[1] == 4503


def test_the_command_takes_a_key_from_a_file(gateway, tmp_path):
    command = "assess", SAMPLE, "--text", PROMPT, "--json", "--server", gateway.address
    refused = run(*command)
    assert refused.returncode == 1 and "API key" in refused.stderr
    (tmp_path / "key").write_text(f"\ufeff{KEY}\r\n")
    result = json.loads(run(*command, "--api-key-file", tmp_path / "key").stdout)
    assert result["status"] == "STATUS_OK"


def test_azure_clients_use_their_own_headers_and_statuses(gateway):
    token = gateway.call(
        "POST", "/sts/v1.0/issueToken", headers={"Ocp-Apim-Subscription-Key": KEY}
    ).text
    for headers, status in [
        ({"Ocp-Apim-Subscription-Key": KEY}, 200),
        (bearer(token), 200),
        ({"Ocp-Apim-Subscription-Key": "wrong"}, 401),
        ({}, 403),
    ]:
        assert azure(gateway, headers=headers).status_code == status
