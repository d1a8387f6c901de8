"""The cores and the memory that this process may use, inside a container or not."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
"""Linux's control groups, by which containers, systemd and Slurm limit a process."""


def cores() -> int:
    """The cores that the process may run on, or its CPU quota rounded up if that is less."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(allowed or 1, _cpu_quota()))


@functools.cache
def memory() -> float:
    """Bytes of physical memory, or the container's limit if that is less.

    Windows has none: it does not overcommit, so there an allocation fails cleanly.
    """
    if not hasattr(os, "sysconf"):
        return math.inf
    limits = [*_settings("", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(limit for (limit,) in limits)])


@functools.cache
def _cpu_quota() -> float:
    shares = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min((quota / period for quota, period in shares if quota > 0), default=math.inf)


def _settings(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for the process's group and each above it that sets them.

    Version 2 of cgroups has one tree, whose controller is "". Its unset limits read "max".
    """
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            for folder in (CGROUPS / controller / part for part in (group, *group.parents)):
                with contextlib.suppress(OSError, ValueError):
                    yield [int(word) for f in files for word in (folder / f).read_text().split()]
