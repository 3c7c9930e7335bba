"""What the services share through Redis. Redis may be absent, slow or wrong: it only saves work."""

import hashlib
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence

from prometheus_client import Counter

from phonograde_common import __version__
from phonograde_common.errors import InputError
from phonograde_common.packs import Pack
from phonograde_protos.v1.ern_compiler_pb2 import Entry, Ern

ERN_FORMAT = 1
ERN_LIFETIME_SECONDS = 30 * 24 * 3600
MEMORY_BYTES = 32 << 20
REDIS_TIMEOUT_SECONDS = 0.25
REDIS_REST_SECONDS = 5.0  # after a failure, so that a hung Redis delays few streams
SEAL_BYTES = 8

LOOKUPS = Counter("phonograde_ern_lookups", "Words' networks, by where they were found", ["source"])
REDIS_FAILURES = Counter("phonograde_redis_failures", "Redis calls that failed", ["cause"])
log = logging.getLogger(__name__)


def _seal(key: str, value: bytes) -> bytes:
    return hashlib.sha256(key.encode() + value).digest()[:SEAL_BYTES] + value


class Shared:
    """Checksummed values in Redis. A failure or a corrupt value looks like a miss."""

    def __init__(self, url: str) -> None:
        import redis  # only those who are given a URL pay for the import
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        self.errors = (redis.RedisError, OSError)
        self.resting_until = 0.0
        self.unreachable, self.corrupt = map(REDIS_FAILURES.labels, ("unreachable", "corrupt"))
        try:
            self.redis = redis.Redis.from_url(
                url,
                socket_timeout=REDIS_TIMEOUT_SECONDS,
                socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            pool = self.redis.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # refuses an unknown option now
        except ValueError, TypeError, redis.RedisError:
            raise InputError("a Redis URL looks like redis://HOST:PORT or rediss://...") from None

    def _try[T](self, call: Callable[[], T]) -> T | None:
        if time.monotonic() < self.resting_until:
            return None
        try:
            return call()
        except self.errors as error:
            self.unreachable.inc()
            log.warning("going on without Redis for %g s: %s", REDIS_REST_SECONDS, error)
            self.resting_until = time.monotonic() + REDIS_REST_SECONDS
            return None

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        found = {}
        for key, sealed in zip(keys, self._try(lambda: self.redis.mget(keys)) or (), strict=False):
            if isinstance(sealed, bytes) and sealed == _seal(key, sealed[SEAL_BYTES:]):
                found[key] = sealed[SEAL_BYTES:]
            elif sealed is not None:
                self.corrupt.inc()
        return found

    def put(self, values: Mapping[str, bytes], seconds: int | None = None) -> None:
        pipeline = self.redis.pipeline(transaction=False)
        for key, value in values.items():
            pipeline.set(key, _seal(key, value), ex=seconds)
        self._try(pipeline.execute)


def ern_key(pack: Pack, entry: Entry) -> str:
    """The release stands for the dictionary, so a key changes with anything that shapes the ERN."""
    identity = repr((__version__, pack.digest, entry.spelling, *entry.phones))
    return f"phonograde:ern:{ERN_FORMAT}:{hashlib.sha256(identity.encode()).hexdigest()[:32]}"


class ErnCache:
    """Serialised networks: the most recently used in memory, and all of them in Redis."""

    def __init__(self, shared: Shared | None = None) -> None:
        self.shared = shared
        self.recent: OrderedDict[str, bytes] = OrderedDict()
        self.size = 0
        self.lock = threading.Lock()

    def fetch(
        self, pack: Pack, entries: Sequence[Entry], make: Callable[[list[Entry]], Sequence[Ern]]
    ) -> list[bytes]:
        """The serialised ERN of each entry. `make` supplies those that no one has."""
        keys = [ern_key(pack, entry) for entry in entries]
        with self.lock:
            found = {key: self.recent[key] for key in keys if key in self.recent}
        LOOKUPS.labels("memory").inc(len(found))
        missing = {key: entry for key, entry in zip(keys, entries, strict=True) if key not in found}
        if missing and self.shared:
            stored = self.shared.get(list(missing))
            LOOKUPS.labels("redis").inc(len(stored))
            found |= stored
            missing = {key: entry for key, entry in missing.items() if key not in stored}
        if missing:
            erns = make(list(missing.values()))
            made = {key: ern.SerializeToString() for key, ern in zip(missing, erns, strict=True)}
            LOOKUPS.labels("compiler").inc(len(made))
            found |= made
        self._remember(found)
        return [found[key] for key in keys]

    def publish(self, pack: Pack, entries: Sequence[Entry], erns: Sequence[bytes]) -> None:
        if self.shared:
            keys = (ern_key(pack, entry) for entry in entries)
            self.shared.put(dict(zip(keys, erns, strict=True)), ERN_LIFETIME_SECONDS)

    def _remember(self, values: Mapping[str, bytes]) -> None:
        with self.lock:
            for key, value in values.items():
                self.size += len(value) - len(self.recent.pop(key, b""))
                self.recent[key] = value
            while self.size > MEMORY_BYTES:
                self.size -= len(self.recent.popitem(last=False)[1])
