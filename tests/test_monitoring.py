"""The dashboard's queries and the alert rules, on a real Prometheus that scrapes real services."""

import json
import math
import os
import re
import signal
import time
from contextlib import ExitStack, suppress
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode

import grpc
import pytest

from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from tests.operations import (
    Cluster,
    Stream,
    connect,
    eventually,
    meanwhile,
    post_sample,
    unseen_config,
    workers,
)
from tests.processes import Process, RedisServer, Service, free_port
from tests.speech import ROOT

ALERTS = ROOT / "deploy/monitoring/alerts.yml"
DASHBOARD = json.loads((ROOT / "deploy/monitoring/dashboard.json").read_text())
CAPACITY = 2
SCRAPE_SECONDS = 1


class Prometheus(Process):
    def __init__(self, folder, services):
        targets = [f"127.0.0.1:{service.metrics_port}" for service in services]
        interval = f"{SCRAPE_SECONDS}s"
        config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "any", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        port = free_port()
        options = f"--config.file=prometheus.yml --web.listen-address=127.0.0.1:{port}"
        super().__init__(
            ["prometheus", *options.split(), "--storage.tsdb.path=."], port, cwd=folder
        )

    def get(self, path, **parameters):
        connection = HTTPConnection(self.address)
        connection.request("GET", f"/api/v1/{path}?{urlencode(parameters)}")
        response = connection.getresponse()
        if response.status == 503:  # it is starting
            return {"result": []}
        assert response.status == 200, response.read()
        return json.load(response)["data"]

    def values(self, query):
        found = self.get("query", query=query.replace("$__rate_interval", "5m"))["result"]
        return [float(series["value"][1]) for series in found]

    def rules(self):
        return {r["name"]: r for group in self.get("rules")["groups"] for r in group["rules"]}

    def sees(self, alert):
        """Whether the alert's condition holds, once the few seconds here count as a busy hour.

        A rule asks for some least traffic over its window, so that one stream cannot page.
        """
        query = self.rules()[f"Phonograde{alert}"]["query"]
        return self.values(re.sub(r"\]\)\), [\d.]+\)", "])), 0)", query))


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    with ExitStack() as stack:
        store = stack.enter_context(RedisServer())
        cluster = stack.enter_context(Cluster(store.url, 1, "--max-streams", CAPACITY))
        cluster.store, cluster.http_port, [recognizer] = store, free_port(), cluster.recognizers
        options = ["--recognizer", recognizer.address, "--http-port", cluster.http_port]
        gateway = stack.push(Service("--only", "gateway", *options))
        gateway.port = cluster.http_port
        folder, services = tmp_path_factory.mktemp("prometheus"), [*cluster.services, gateway]
        cluster.prometheus = stack.enter_context(Prometheus(folder, services))
        gateway.__enter__()
        cluster.channel = stack.enter_context(connect(recognizer))
        eventually(lambda: cluster.prometheus.values("up == 1") == [1] * len(services))
        yield cluster


def upload(cluster):
    return post_sample(HTTPConnection("127.0.0.1", cluster.http_port), "").status


def test_under_load_every_query_has_an_answer_and_nobody_is_paged(watched):
    prometheus = watched.prometheus

    def learners(stop):
        while not stop.is_set():
            stream = Stream(watched.channel, unseen_config())
            stream.send(pause=0.1)
            assert upload(watched) == 200
            stream.finish()

    queries = [query["expr"] for panel in DASHBOARD["panels"] for query in panel.get("targets", [])]
    # Without its threshold, a rule gives the figure that it watches.
    queries += [
        rule["query"].removeprefix("absent").rsplit(" > ", rule["query"][-1] != ")")[0]
        for rule in prometheus.rules().values()
    ]
    with meanwhile(learners) as load:
        for query in queries:
            eventually(lambda query=query: any(map(math.isfinite, prometheus.values(query))), query)
    load.result()
    for name, rule in prometheus.rules().items():
        assert rule["health"] != "err"
        # A busy machine is slow, and a scrape may find both slots taken.
        assert rule["state"] == "inactive" or name.endswith(("Slow", "NearCapacity"))


def test_every_metric_that_a_query_names_exists(watched):
    text = ALERTS.read_text() + json.dumps(DASHBOARD).replace('\\"', '"')
    for selector in set(re.findall(r"\bphonograde_\w+(?:\{le=.*?\})?", text)):
        assert watched.prometheus.values(selector), selector


def test_each_fault_meets_its_alerts_condition(watched):
    """The faults pile up, from the mildest to the last recognizer's death."""
    prometheus, channel = watched.prometheus, watched.channel
    [compiler], [recognizer] = watched.compilers, watched.recognizers
    seen = set()

    def shows(alert, traffic):
        if prometheus.sees(alert):
            return True
        traffic()
        time.sleep(SCRAPE_SECONDS)
        return False

    def provoke(alerts, traffic=lambda: None, victim=None):
        """Kills the victim once the alerts are known to be calm, and then repeats the traffic."""
        calm = [alert for alert in alerts.split() if not alert.endswith("Slow")]
        eventually(lambda: not any(map(prometheus.sees, calm)), f"calm before {alerts}")
        if victim:
            os.kill(victim, signal.SIGKILL)
        for alert in alerts.split():
            eventually(partial(shows, alert, traffic), alert)
            seen.add(f"Phonograde{alert}")

    def late_worker():
        [worker], stream = workers(recognizer), Stream(channel)
        os.kill(worker, signal.SIGSTOP)
        stream.send(pause=0.1)
        stream.requests.put(None)
        time.sleep(1)
        os.kill(worker, signal.SIGCONT)
        stream.hang_up()

    def unseen_prompt():
        with suppress(grpc.RpcError):
            Stream(channel, unseen_config()).finish()

    def silence():
        for _ in range(5):
            Stream(channel, AssessConfig(text="a")).hang_up()

    held = []

    def crowd():
        held.extend(Stream(channel) for _ in range(CAPACITY + 1))

    provoke("NearCapacity StreamsRefused", crowd)
    for stream in held:
        stream.call.cancel()
    eventually(lambda: not prometheus.sees("NearCapacity"))
    provoke("ResultsSlow WordsSlow", late_worker)
    provoke("TakesUngraded", silence)
    provoke("RedisFailing", unseen_prompt, victim=watched.store.process.pid)
    assert not prometheus.sees("StreamsFailing")
    provoke("WorkerDied", victim=workers(compiler)[0])
    provoke("PeerFailing StreamsFailing", unseen_prompt, victim=compiler.process.pid)
    provoke("Down GatewayFailing", lambda: upload(watched), victim=recognizer.process.pid)
    assert seen == prometheus.rules().keys()
