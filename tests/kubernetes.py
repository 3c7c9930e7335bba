"""The manifests on a real control plane, and their pods as processes. Run it by deploy/check."""

import base64
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from phonograde import Access, Client, as_dict
from phonograde.load.usage import scrape
from tests.operations import ANSWERED, certificate, eventually, post_sample, unseen_config
from tests.processes import Process
from tests.speech import PROMPT, ROOT, SAMPLE

NODE = "10.99.0.1"
KEY = "the-key-of-the-check"
REPLICAS = {"ern-compiler": 2, "gateway": 2, "grader": 2, "recognizer": 2, "redis": 1}
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
IMAGE_ENVIRONMENT = dict(re.findall(r"^ENV (\w+)=(.*)", DOCKERFILE, re.MULTILINE))
ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])


def shell(*lines):
    for line in lines:
        subprocess.run(line.split(), check=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run deploy/check"
    shell(
        "mount -t tmpfs tmpfs /run",
        "ip link set lo up",
        "ip link add node type bridge",
        f"ip address add {NODE}/24 dev node",
        "ip link set node up",
    )
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def credentials(folder):
    return certificate(folder, *REPLICAS)


@pytest.fixture(scope="module")
def kubectl(folder, credentials):
    cert, key = credentials
    (folder / "tokens").write_text(f"{KEY},admin,1,system:masters\n")

    def run(*args, **options):
        command = ["kubectl", f"--kubeconfig={folder}/config", f"--cache-dir={folder}", *args]
        return subprocess.check_output(command, text=True, **options)

    run("config", "set-cluster", "check", "--server=https://127.0.0.1:6443",
        f"--certificate-authority={cert}")  # fmt: skip
    run("config", "set-credentials", "admin", f"--token={KEY}")
    run("config", "set-context", "check", "--cluster=check", "--user=admin")
    run("config", "set", "contexts.check.namespace", "phonograde")
    run("config", "use-context", "check")
    api_server = f"""kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address={NODE}
        --tls-cert-file={cert} --tls-private-key-file={key} --token-auth-file={folder}/tokens
        --service-account-key-file={cert} --service-account-signing-key-file={key}
        --service-account-issuer=https://{NODE} --service-cluster-ip-range=10.96.0.0/24"""
    controllers = f"""kube-controller-manager --kubeconfig={folder}/config --leader-elect=false
        --horizontal-pod-autoscaler-sync-period=1s"""
    with (
        Process(["etcd", f"--data-dir={folder}/etcd"], 2379),
        Process(api_server.split(), 6443),
        Process(controllers.split(), 10257),
    ):
        yield run


@pytest.fixture(scope="module")
def image(folder):
    """What the Dockerfile's last step leaves in Numba's cache."""
    (folder / "numba").mkdir()
    step = re.search(r"^RUN python (.*)", DOCKERFILE, re.MULTILINE)[1].split()
    environment = IMAGE_ENVIRONMENT | {"NUMBA_CACHE_DIR": str(folder / "numba")}
    subprocess.run([sys.executable, *step], env=environment, check=True)
    return folder / "numba"


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "tls"])
def tls(request):
    return request.param


@pytest.fixture(scope="module")
def pods(folder, credentials, kubectl, tls):
    """Follows docs/deployment.md. The pods that come of it wait for a node."""
    manifests = shutil.copytree(ROOT / "deploy/k8s", folder / f"k8s-{tls}")
    if tls:
        with (manifests / "kustomization.yaml").open("a") as kustomization:
            kustomization.write("  - tls\n")
    kubectl("apply", "--validate=strict", "--warnings-as-errors", "-k", manifests)
    values = ("PHONOGRADE_API_KEY", "PHONOGRADE_API_KEYS", "REDIS_PASSWORD")
    kubectl("create", "secret", "generic", "phonograde",
            *(f"--from-literal={name}={KEY}" for name in values))  # fmt: skip
    files = zip(("ca.crt", "tls.crt", "tls.key"), (credentials[0], *credentials), strict=True)
    kubectl("create", "secret", "generic", "phonograde-tls",
            *(f"--from-file={name}={path}" for name, path in files))  # fmt: skip

    def all_made():
        made = json.loads(kubectl("get", "pods", "-o", "json"))["items"]
        return Counter(pod["metadata"]["labels"]["app"] for pod in made) == REPLICAS and made

    yield eventually(all_made)
    kubectl("delete", "namespace", "phonograde")


class Pod(Process):
    """A container's command and environment: on its own network interface, with the cluster's
    names in /etc/hosts, a read-only root, and no capabilities."""

    def __init__(self, spec, address, hosts, image, secret):
        [self.container] = spec["containers"]
        self.host, user = address, str(spec["securityContext"]["runAsUser"])
        environment = IMAGE_ENVIRONMENT | {"PATH": os.environ["PATH"]}
        for source in self.container["envFrom"]:
            environment |= secret(source["secretRef"]["name"])

        def expand(text):
            return re.sub(r"\$\((\w+)\)", lambda name: environment[name[1]], text)

        for variable in self.container.get("env", []):
            environment[variable["name"]] = expand(variable["value"])
        sandbox = f"""nsenter --net=/run/netns/{address} bwrap --die-with-parent --unshare-pid
            --unshare-user --uid {user} --gid {user} --cap-drop ALL --ro-bind / / --proc /proc
            --dev /dev --chdir / --tmpfs /run --ro-bind {hosts} /etc/hosts --tmpfs /var/cache
            --ro-bind {image} {environment["NUMBA_CACHE_DIR"]}""".split()
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            volume = volumes[mount["name"]]
            files = secret(volume["secret"]["secretName"]) if "secret" in volume else {}
            source = Path(f"{hosts}-{address}-{mount['name']}")
            source.mkdir()
            for name, text in files.items():
                (source / name).write_text(text)
            sandbox += ["--ro-bind" if files else "--bind", source, mount["mountPath"]]
        command = [*self.container.get("command", ENTRYPOINT), *self.container["args"]]
        super().__init__([*sandbox, *map(expand, command)], None, env=environment)

    def passes(self, probe):
        assert self.process.poll() is None, self.output()
        ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        with suppress(OSError, grpc.RpcError):
            match probe:
                case {"grpc": {"port": port}}:
                    with grpc.insecure_channel(f"{self.host}:{port}") as channel:
                        answer = HealthStub(channel).Check(HealthCheckRequest())
                    return answer.status == HealthCheckResponse.SERVING
                case {"httpGet": {"port": port, "path": path, "scheme": scheme}}:
                    connection = http(self.host, ports[port], scheme == "HTTPS")
                    connection.request("GET", path)
                    return connection.getresponse().status == 200
                case {"tcpSocket": {"port": port}}:
                    socket.create_connection((self.host, ports[port])).close()
                    return True
        return False


def http(host, port, tls):
    """Like the kubelet, it does not check the certificate."""
    context = ssl._create_unverified_context()
    return HTTPSConnection(host, port, context=context) if tls else HTTPConnection(host, port)


@pytest.fixture(scope="module")
def running(folder, kubectl, image, pods, tls):
    """Each Service's pods."""
    addresses = [f"10.99.0.{10 + 100 * tls + number}" for number in range(len(pods))]
    members = {
        service["metadata"]["name"]: [
            address
            for address, pod in zip(addresses, pods, strict=True)
            if service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
        ]
        for service in json.loads(kubectl("get", "services", "-o", "json"))["items"]
    }
    hosts = folder / f"hosts-{tls}"
    hosts.write_text("".join(f"{a} {name}\n" for name in members for a in members[name]))
    shell(f"mount --bind {hosts} /etc/hosts")

    def secret(name):
        values = json.loads(kubectl("get", "secret", name, "-o", "json"))["data"]
        return {key: base64.b64decode(value).decode() for key, value in values.items()}

    with ExitStack() as stack:
        started = {}
        for address, pod in zip(addresses, pods, strict=True):
            shell(
                f"ip netns add {address}",
                f"ip link add {address} master node up type veth peer name eth0 netns {address}",
                f"nsenter --net=/run/netns/{address} ip address add {address}/24 dev eth0",
                f"nsenter --net=/run/netns/{address} ip link set eth0 up",
            )
            process = started[address] = stack.push(Pod(pod["spec"], address, hosts, image, secret))
            for name, probe in process.container.items():
                if name.endswith("Probe"):
                    eventually(lambda probe=probe, process=process: process.passes(probe))
        yield {name: [started[address] for address in members[name]] for name in members}


def test_the_namespace_refuses_a_pod_that_is_not_restricted(kubectl, pods):
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        kubectl("run", "root", "--image=phonograde", stderr=subprocess.STDOUT)
    assert 'violates PodSecurity "restricted' in refusal.value.output


def test_every_disruption_budget_and_network_policy_finds_its_pods(kubectl, pods):
    for rule in json.loads(kubectl("get", "pdb,networkpolicies", "-o", "json"))["items"]:
        labels = re.findall(r'"app": "([\w-]+)"', json.dumps(rule["spec"]))
        assert set(labels) <= REPLICAS.keys()
        assert labels or rule["metadata"]["name"] == "default"


def test_streams_reach_every_replica_and_redis(running, credentials, local, tls):
    assert {name: len(members) for name, members in running.items()} == REPLICAS

    def counts(role, name):
        return [scrape(f"{pod.host}:9090").get(f"phonograde_{name}") for pod in running[role]]

    with Client("recognizer:50051", Access(KEY, ca_file=credentials[0] if tls else None)) as client:

        def all_have_answered():
            config = unseen_config()
            for _ in running["recognizer"]:
                assert outline(client.assess(SAMPLE, config)) == outline(
                    local.assess(SAMPLE, config)
                )
            return all(all(counts(role, name)) for role, name in ANSWERED.items())

        eventually(all_have_answered)
    assert any(counts("recognizer", "ern_lookups_total{source=redis}"))


def test_the_gateway_grades_an_upload(running, local, tls):
    for pod in running["gateway"]:
        result = json.load(post_sample(http(pod.host, 8080, tls), KEY))
        assert result["scores"] == pytest.approx(
            as_dict(local.assess(SAMPLE, PROMPT))["scores"], abs=1
        )


def outline(result):
    """The image's decoder is compiled for another CPU, and may round differently."""
    return result.status, [word.grade for word in result.words]
