"""Many graphs, k and seeds on a Dask cluster: python examples/dask_sweep.py [GRAPH ...]

Each run is one task on one machine. Without DASK_SCHEDULER_ADDRESS, two local workers are started.
For one GPU a worker, start them with dask-cuda (`dask cuda worker ADDRESS` on each machine): each
then sees only its own card, and the default backend uses it.
"""

import itertools
import sys

import dask
from distributed import Client

import gpucluster

KS, SEEDS = (2, 4, 8), (0, 1)


def connect() -> Client:
    if dask.config.get("scheduler-address", None):
        return Client()
    return Client(n_workers=2, threads_per_worker=1, dashboard_address=None)


if __name__ == "__main__":
    with connect() as client:
        # Workers read the files, so they must be able to see them. A Graph is read only once.
        graphs = {path: client.submit(gpucluster.read_graph, path) for path in sys.argv[1:]}
        if not graphs:
            graphs["blocks"] = client.submit(gpucluster.generators.planted_blocks, 2_000, 4)
        sweeps = {
            name: [
                client.submit(gpucluster.spectral_clustering, graph, k, seed=seed, threads=1)
                for k, seed in itertools.product(KS, SEEDS)
            ]
            for name, graph in graphs.items()
        }
        # A result comes back without its graph.
        for name, runs in sweeps.items():
            best = max(client.gather(runs), key=lambda result: result.modularity)
            print(f"{name}: {best.k} clusters are best, of modularity {best.modularity:.3f}")
