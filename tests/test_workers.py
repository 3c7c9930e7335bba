"""A server's own processes: how many there are, and how they end."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from phonograde.server.cores import quotas, usable_cores
from phonograde.server.pool import ENVIRONMENT
from tests.operations import (
    CONFIG,
    MESSAGES,
    PATIENCE,
    Stream,
    children,
    connect,
    eventually,
    is_running,
    metric,
    workers,
)
from tests.processes import Service, free_port
from tests.speech import PROMPT, SAMPLE
from tests.web import Gateway


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, []),
        ("0::/", {"cpu.max": "150000 100000"}, [1.5]),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "300000 100000"}, [3, 0.5]),
        ("2:cpu,cpuacct:/hidden\n1:memory:/", {"cpu,cpuacct/cpu.cfs_quota_us": "25000",
                                               "cpu,cpuacct/cpu.cfs_period_us": "100000"}, [0.25]),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)  # fmt: skip
def test_cores_follow_the_control_groups(tmp_path, groups, files, expected):
    paths = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **paths}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert list(quotas(tmp_path)) == expected
    assert 1 <= usable_cores(tmp_path) < min([len(os.sched_getaffinity(0)), *expected]) + 1


def test_there_is_a_worker_for_each_core(server):
    assert len(workers(server)) == metric(server, "workers") == usable_cores()


def test_warming_up_leaves_nothing_to_compile_and_no_thread_to_lose_in_a_fork():
    script = (
        "import gc, os, sys, numba, phonograde\n"
        "from phonograde_recognizer.warmup import warm_up\n"
        "warm_up()\n"
        "print(len(os.listdir('/proc/self/task')))\n"
        "kernels = [k for k in gc.get_objects() if type(k) is numba.core.registry.CPUDispatcher]\n"
        "print([len(kernel.signatures) for kernel in kernels])\n"
        "phonograde.Client().assess(*sys.argv[1:])\n"
        "print([len(kernel.signatures) for kernel in kernels])\n"
    )
    command = [sys.executable, "-c", script, SAMPLE, PROMPT]
    output = subprocess.check_output(command, text=True, env=os.environ | ENVIRONMENT)
    threads, warm, used = output.splitlines()
    assert (threads, warm) == ("1", used)


def test_the_process_that_compiles_the_decoder_agrees_with_one_that_reads_its_cache(tmp_path):
    script = "import sys, phonograde\nprint(phonograde.Client().assess(*sys.argv[1:]))"
    command = [sys.executable, "-c", script, SAMPLE, PROMPT]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, cached = (subprocess.check_output(command, env=environment) for _ in range(2))
    assert b"probability" in compiled and list(tmp_path.rglob("*.nbc"))
    assert compiled == cached


def test_a_killed_worker_takes_only_its_own_streams_and_a_killed_front_takes_all(local):
    expected = list(local.stream(MESSAGES, CONFIG))
    with Service("--workers", 2) as service, connect(service) as channel:
        streams = [Stream(channel).begin() for _ in range(4)]
        heard = metric(service, "stage_seconds_count{stage=model}")
        os.kill(workers(service)[0], signal.SIGKILL)
        eventually(lambda: metric(service, "worker_restarts_total") == 1)
        assert metric(service, "stage_seconds_count{stage=model}") >= heard

        outcomes = []
        for stream in streams:
            try:
                outcomes.append(stream.finish() == expected)
            except grpc.RpcError as error:
                outcomes.append(error.code().name)
        assert outcomes.count(True) == outcomes.count("UNAVAILABLE") == 2

        eventually(lambda: metric(service, "workers") == 2)
        streams = [Stream(channel).begin() for _ in range(2)]
        assert [stream.finish() for stream in streams] == [expected] * 2
        assert metric(service, "results_total{status=ok}") == 4

        Stream(channel).begin()
        family = [*children(service.process.pid), *workers(service)]
        service.process.kill()
        eventually(lambda: not any(map(is_running, family)))


def test_sigterm_to_the_whole_group_drains_and_a_second_one_stops(local):
    port = free_port()
    with (
        Service("--health-port", port, start_new_session=True) as service,
        connect(service) as channel,
        grpc.insecure_channel(f"127.0.0.1:{port}") as probes,
    ):

        def health():
            return HealthStub(probes).Check(HealthCheckRequest()).status

        finishing, endless = Stream(channel).begin(), Stream(channel).begin()
        family = [*children(service.process.pid), *workers(service)]
        assert health() == HealthCheckResponse.SERVING
        os.killpg(service.process.pid, signal.SIGTERM)
        eventually(lambda: health() == HealthCheckResponse.NOT_SERVING)
        eventually(lambda: refuses(channel))
        assert finishing.finish() == list(local.stream(MESSAGES, CONFIG))
        assert service.process.poll() is None

        service.process.terminate()
        assert service.process.wait(PATIENCE) == 0
        assert not any(map(is_running, family))
        with pytest.raises(grpc.RpcError):
            endless.finish()


@pytest.mark.parametrize("role", ["gateway", "grader"])
def test_sigterm_is_obeyed_whichever_thread_takes_it(server, role):
    with Gateway.before(server.address) if role == "gateway" else Service("--only", role) as served:
        eventually(lambda: "Serving" in served.output())
        threads = {int(task.name) for task in Path(f"/proc/{served.process.pid}/task").iterdir()}
        os.kill(min(threads - {served.process.pid}), signal.SIGTERM)
        assert served.process.wait(PATIENCE) == 0


def refuses(channel):
    return HealthStub(channel).Check.future(HealthCheckRequest()).code() != grpc.StatusCode.OK


def test_a_server_that_can_start_no_more_workers_exits():
    with Service("--only", "grader", "--workers", 1) as service:
        [nursery], [worker] = children(service.process.pid), workers(service)
        os.kill(nursery, signal.SIGKILL)
        assert service.process.wait(PATIENCE) == 1
        assert service.output().endswith("phonograde: the process that starts workers has died\n")
        eventually(lambda: not is_running(worker))
