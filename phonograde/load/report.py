"""Runs a crowd while watching the servers, and sums it up."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from phonograde.load.learners import Crowd, Take
from phonograde.load.usage import Usage

SAMPLE_SECONDS = 5.0
PERCENTILES = (50, 95, 99, 100)
MEGABYTE = 1e6


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    """In milliseconds, by nearest rank."""
    ordered = sorted(seconds)
    ranks = {f"p{p}": math.ceil(p * len(ordered) / 100) for p in PERCENTILES if ordered}
    return {"count": len(ordered)} | {p: round(1000 * ordered[n - 1], 1) for p, n in ranks.items()}


async def measure(
    crowd: Crowd, takes: Iterator[Take], usage: Callable[[], Usage] | None
) -> dict[str, Any]:
    samples = [usage()] if usage else []
    started, own_cpu = time.monotonic(), time.process_time()
    reading = asyncio.create_task(crowd.read(takes))
    while usage and not reading.done():
        await asyncio.wait([reading], timeout=SAMPLE_SECONDS)
        samples.append(await asyncio.to_thread(usage))
    tally = await reading
    report: dict[str, Any] = {
        "streams": crowd.streams,
        "seconds": round(time.monotonic() - started, 1),
        "audio_seconds": round(tally.audio_seconds, 1),
        "results": dict(tally.statuses),
        "failures": dict(tally.failures),
        "generator_cpu_seconds": round(time.process_time() - own_cpu, 2),
    }
    if crowd.live:
        report |= {
            "result_ms": percentiles(tally.result_delays),
            "word_ms": percentiles(tally.delays_before_speech + tally.delays_before_silence),
            "word_before_speech_ms": percentiles(tally.delays_before_speech),
            "word_before_silence_ms": percentiles(tally.delays_before_silence),
        }
    if samples and (cpu := samples[-1].cpu_seconds - samples[0].cpu_seconds) > 0:
        memory = [sample.memory_bytes / MEGABYTE for sample in samples]
        report |= {
            "server_cpu_seconds": round(cpu, 2),
            "streams_per_core": round(tally.audio_seconds / cpu, 1),
            "memory_mb": {
                "before": round(memory[0], 1),
                "peak": round(max(memory), 1),
                "after": round(memory[-1], 1),
                "per_stream": round((max(memory) - memory[0]) / crowd.streams, 2),
            },
        }
    return report


def as_lines(report: dict[str, Any]) -> Iterator[str]:
    for name, value in report.items():
        if isinstance(value, dict):
            value = "  ".join(f"{key} {number}" for key, number in value.items()) or "none"
        yield f"{name.replace('_', ' '):<24}{value}"
