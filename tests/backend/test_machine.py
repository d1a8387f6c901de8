"""A container's limits, on copies of the files that Linux shows."""

import os

import pytest

from gpucluster import BackendError, read_graph
from gpucluster.backend import machine, thread_count

pytestmark = pytest.mark.skipif(not hasattr(os, "sysconf"), reason="Windows has no cgroups")

VERSION_1 = "4:memory:/docker/a1\n2:cpu,cpuacct:/docker/a1\n0::/"
CONTAINERS = {
    "version 2": ("0::/", {"cpu.max": "250000 100000", "memory.max": "200000000"}),
    "a limit on a group above": (
        "0::/jobs/7",
        {
            "jobs/cpu.max": "300000 100000",
            "jobs/memory.max": "200000000",
            "jobs/7/cpu.max": "max 100000",
            "jobs/7/memory.max": "900000000",
        },
    ),
    "version 1, mounted at the container's own group": (
        VERSION_1,
        {
            "cpu/cpu.cfs_quota_us": "150000",
            "cpu/cpu.cfs_period_us": "50000",
            "memory/memory.limit_in_bytes": "200000000",
        },
    ),
}


@pytest.fixture
def inside(tmp_path, monkeypatch):
    def enter(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        forget()

    def forget():
        machine.memory.cache_clear()
        machine._cpu_quota.cache_clear()

    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    yield enter
    forget()


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_container_limits_the_threads_and_the_graph(inside, tmp_path, kind):
    inside(*CONTAINERS[kind])
    assert thread_count() == 3
    file = tmp_path / "large.mtx"
    file.write_text("%%MatrixMarket matrix coordinate pattern general\n9000000 9000000 1\n1 2\n")
    with pytest.raises(BackendError, match=r"has 0\.2 GB"):
        read_graph(file)


def test_limits_that_are_not_set_leave_the_whole_machine(inside):
    unset = {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000", "memory.max": "max"}
    inside(VERSION_1, unset | {"memory/memory.limit_in_bytes": "9223372036854771712"})
    assert thread_count() == 64
    assert machine.memory() == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
