"""Runs each job on a few kinds of graph, so that the code that they need is compiled and kept."""

import functools
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import clusters, cuts, walks
from ..backend import report
from ..graph import Graph, as_graph, generators, image_graph, knn_graph

VERTICES = 120_000
"""Enough to reach the code that only large graphs use."""
CLUSTER_COUNTS = (3, 6, 14)
"""Blocks of vectors are compiled for a few widths, and these reach each."""
FEWER_VERTICES = 20_000
SLOW_JOBS: tuple[Callable[..., Any], ...] = (
    functools.partial(clusters.spectral_clustering, k="auto"),
    walks.mixing_time,
)
"""These get FEWER_VERTICES, and only the mesh, the roads and the social graph."""


def warm_up(backend: str, n: int = VERTICES) -> None:
    tasks = [(job, graph) for graph in _graphs(backend, n) for job in _jobs(graph)]
    for graph in itertools.islice(_graphs(backend, min(n, FEWER_VERTICES)), 3):
        tasks += [(job, graph.largest_component()) for job in SLOW_JOBS]
    for done, (job, graph) in enumerate(tasks):
        report(f"Compiling for {backend}", done / len(tasks))
        job(graph, backend=backend, progress=lambda *_: None)


def _jobs(graph: Graph) -> Iterator[Callable[..., Any]]:
    seed = graph.names[0]
    yield cuts.spectral_cut
    yield functools.partial(cuts.spectral_cut, min_share=0.45)
    yield functools.partial(cuts.bottlenecks, count=3)
    for k in CLUSTER_COUNTS:
        yield functools.partial(clusters.spectral_clustering, k=k)
    yield clusters.communities
    yield functools.partial(clusters.partition, k=8)
    yield lambda graph, **options: clusters.hierarchy(graph, **options).clusters(2)
    yield functools.partial(clusters.score, labels=np.arange(graph.n_vertices) % 3)
    yield functools.partial(walks.local_cluster, seeds=seed)
    yield functools.partial(walks.personalized_pagerank, start=seed)


def _graphs(backend: str, n: int) -> Iterator[Graph]:
    """A mesh, roads, a social graph with strays, points and an image: with weights and without."""
    from ..io import read_graph, write_graph

    rng, side = np.random.default_rng(0), int(n**0.5)
    yield generators.mesh(n)
    roads = generators.roads(n).to_scipy()
    roads.data = rng.uniform(0.5, 1, roads.nnz)
    yield as_graph(roads)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "social.csv")
        write_graph(generators.planted_blocks(n // 4, 8, degree=6, exponent=2.2), file)
        yield read_graph(file)
    yield knn_graph(rng.normal(size=(n // 20, 30)), backend=backend)
    yield image_graph(np.tri(side) + rng.normal(0, 0.1, (side, side)), backend=backend)
