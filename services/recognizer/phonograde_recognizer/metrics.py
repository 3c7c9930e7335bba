"""The recognizer's Prometheus metrics. No label takes its values from a client."""

from prometheus_client import Counter, Histogram

LATENCIES = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 5)

STAGES = Histogram(
    "phonograde_stage_seconds",
    "Time in each stage: compile per stream, grading per call, the others per 320 ms of audio",
    ["stage"],
    buckets=LATENCIES,
)
COMPILE, QUEUE, FEATURES, MODEL, SEARCH, GRADING = map(
    STAGES.labels, ("compile", "queue", "features", "model", "search", "grading")
)
WORD_DELAY = Histogram(
    "phonograde_word_delay_seconds",
    "From the end of a word to its first grade: the audio that followed it, plus the work on that",
    buckets=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.5, 2.0, 5.0),
)
RESULT_DELAY = Histogram(
    "phonograde_result_delay_seconds", "From the end of live audio to the result", buckets=LATENCIES
)
REAL_TIME_FACTOR = Histogram(
    "phonograde_real_time_factor",
    "A stream's CPU seconds for each second of its audio",
    buckets=(0.0025, 0.005, 0.0075, 0.01, 0.015, 0.025, 0.05, 0.1, 0.5, 1.0),
)
AUDIO = Counter("phonograde_audio_seconds", "Audio assessed")
RETRIES = Counter("phonograde_peer_retries", "Calls to another service made again", ["peer"])
