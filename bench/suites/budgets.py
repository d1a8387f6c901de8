"""What a job asks of a GPU.

Counted on the emulated GPU, for a graph that is already there. A card reads such a graph in well
under a millisecond, so these costs decide its time. Host time is one thread's processor time
outside kernels, array operations and compilers. Copies to the host are a share of the graph's
bytes. The longest loop is the most iterations that one thread made. A launch is a kernel, a call of
the array API, or the replay of a recorded chain of kernels, whose first two runs count each kernel
as well. The budgets are for a million vertices, and figures over them are bold.
"""

import contextlib
from unittest import mock

import numpy as np

import gpucluster
from tests import emulator

from .. import graphs

JOBS = {
    "spectral_cut": {},
    "spectral_clustering": {"k": 10},
    "communities": {},
    "partition": {"k": 64},
}
BUDGETS = {"Host ms": 30, "Copied %": 5, "Waits": 400, "Longest loop": 1024, "Launches": 3000}
"""For a million vertices."""


def star(n):
    return gpucluster.Graph.from_edges(np.zeros(n - 1, int), np.arange(1, n)).to_scipy()


def costs(job, graph, **options):
    """The budgets' figures for one run, and the meter's counts. A first run also imports."""
    from gpucluster.backend import cpu, gpu
    from tests.emulator import device

    with device.installed() as emulated, contextlib.ExitStack() as stack:
        emulated.strict = False
        there, meter = gpucluster.as_graph(graph).on(emulated), emulated.meter
        meter.reset()
        for module, compiler in ((cpu, "_compile"), (gpu, "_program"), (device, "_built")):
            untimed = meter.on_device(getattr(module, compiler))
            stack.enter_context(mock.patch.object(module, compiler, untimed))
        job(there, backend="cupy", threads=1, **options)
        copied = 100 * meter.bytes_to_host / graphs.csr_bytes(graph)
        loop = max(meter.longest_loops.values(), default=0)
        figures = 1000 * meter.host_seconds, copied, meter.waits, loop, meter.calls
        return dict(zip(BUDGETS, map(round, figures), strict=True)), dict(vars(meter))


def run(quick):
    if emulator.missing():
        return
    n = graphs.size(quick)
    yield f"Graphs of about {n:,} vertices."
    budgets = {name: f"{budget:,}" for name, budget in BUDGETS.items()}
    yield {"Job": "*Budget*", "Graph": "", **budgets, "Loops longest": ""}
    for name in JOBS:
        for kind in ("2-D mesh", "roads", "power-law", "star"):
            for size in (graphs.QUICK, n):  # the first warms up
                graph = star(size) if kind == "star" else graphs.generated(kind, size)
                figures, counts = costs(getattr(gpucluster, name), graph, **JOBS[name])
            cells = {k: f"**{v:,}**" if v > BUDGETS[k] else f"{v:,}" for k, v in figures.items()}
            (kernel, _), *_ = counts["longest_loops"].most_common(1)
            yield {"Job": f"`{name}`", "Graph": kind, **cells, "Loops longest": f"`{kernel}`"}
