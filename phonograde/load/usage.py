"""The CPU time and the memory of the servers, by their own account."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

import redis
from prometheus_client.parser import text_string_to_metric_families

from phonograde_common.errors import InputError, UnavailableError

SCRAPE_SECONDS = 30


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    memory_bytes: float


def scrape(address: str) -> dict[str, float]:
    """The samples at HOST:PORT/metrics, keyed as in `name{label=value}`."""
    try:
        url = f"http://{address}/metrics"
        with build_opener(ProxyHandler({})).open(url, timeout=SCRAPE_SECONDS) as page:
            families = list(text_string_to_metric_families(page.read().decode()))
    except Exception:
        raise UnavailableError(f"no Prometheus metrics at {address}") from None
    samples = {}
    for sample in (sample for family in families for sample in family.samples):
        labels = ",".join(f"{name}={value}" for name, value in sorted(sample.labels.items()))
        samples[f"{sample.name}{{{labels}}}" if labels else sample.name] = float(sample.value)
    return samples


def usage(metrics: Sequence[str], redis_url: str | None) -> Usage:
    """Memory is that of the services alone."""
    cpu_seconds = memory_bytes = 0.0
    for address in metrics:
        samples = scrape(address)
        if "phonograde_memory_bytes" not in samples:
            raise InputError(f"{address} is not the metrics port of a Phonograde service")
        cpu_seconds += samples["process_cpu_seconds_total"]
        memory_bytes += samples["phonograde_memory_bytes"]
    if redis_url:
        try:
            with redis.Redis.from_url(redis_url, socket_timeout=SCRAPE_SECONDS) as client:
                info = client.info("cpu")
        except (redis.RedisError, ValueError) as error:
            raise UnavailableError(f"Redis: {error}") from None
        cpu_seconds += info["used_cpu_user"] + info["used_cpu_sys"]
    return Usage(cpu_seconds, memory_bytes)
