"""How many cores this process may use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The least of its CPU affinity and of the quotas of its control groups, rounded up."""
    return math.ceil(min([len(os.sched_getaffinity(0)), *quotas(root)]))


def quotas(root: Path) -> Iterator[float]:
    for line in (root / "proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        version_1 = "cpu" in controllers.split(",")
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if version_1 else ("cpu.max",)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            files = [root / "sys/fs/cgroup" / controllers / folder / name for name in names]
            if files[0].exists():
                quota, period = " ".join(file.read_text() for file in files).split()
                if quota.isdecimal():  # "max" and -1 mean no quota
                    yield int(quota) / int(period)
