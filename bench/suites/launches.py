"""Launches and waits on the GPU.

Counted on the emulated GPU, for one `spectral_cut` of a graph that is already there. An array
operation is one call of the array API; a sort or a scan is several launches on a real card. A
replay sends a recorded chain of kernels in one call.
"""

import gpucluster
from tests import emulator

from .. import graphs


def run(quick):
    if emulator.missing():
        return
    from tests.emulator.device import installed

    for name in ("2-D mesh", "planted blocks"):
        graph = gpucluster.as_graph(graphs.generated(name, graphs.size(quick)))
        for refine in (False, True):
            with installed() as gpu:
                there, meter = graph.on(gpu), gpu.meter
                meter.reset()
                gpucluster.spectral_cut(there, refine=refine, backend="cupy")
                yield {
                    "Graph": name,
                    "Cut": "refined" if refine else "sweep",
                    "Single kernels": meter.kernels.total() - meter.replayed,
                    "Array operations": meter.operations.total(),
                    "Replays": meter.replays,
                    "Kernels in replays": meter.replayed,
                    "Waits": meter.waits,
                }
