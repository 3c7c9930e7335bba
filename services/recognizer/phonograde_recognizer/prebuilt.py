"""Numba's cache on a read-only filesystem, as deploy/Dockerfile sets it up."""

from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator


class Locator(UserProvidedCacheLocator):
    """Numba's own passes over a folder that it cannot write to, even one that has everything."""

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)  # type: ignore[no-untyped-call]
