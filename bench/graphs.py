"""The benchmark's graphs, as connected SciPy matrices. They are built once and kept on disk."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy.sparse

import gpucluster
from gpucluster import Graph, generators

from .measure import isolated

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpucluster-bench"
FULL, QUICK = 1_000_000, 30_000

Matrix = scipy.sparse.csr_array
Named = Iterator[tuple[str, Matrix]]


def nearest_neighbours(points: np.ndarray, k: int) -> Graph:
    """Exact neighbours by SciPy, so that the input owes nothing to the code that is timed."""
    from scipy.spatial import KDTree

    neighbours = KDTree(points).query(points, k + 1, workers=-1)[1][:, 1:]
    return Graph.from_edges(np.repeat(np.arange(len(points)), k), neighbours.ravel())


def web(n: int) -> Graph:
    """Pages on hosts of very uneven size. Most links stay on a host, and favour its first pages."""
    rng = np.random.default_rng(0)
    sizes = np.minimum(5 * (1 + rng.pareto(0.9, n // 10)), n / 100).astype(int)
    host = np.repeat(np.arange(len(sizes)), sizes)[:n]
    u = np.repeat(np.arange(len(host)), rng.geometric(1 / 7, len(host)))
    outward = rng.random(len(u)) < 0.2 * rng.random(len(sizes))[host[u]] ** 3
    linked = np.where(outward, host[rng.integers(len(host), size=len(u))], host[u])
    page = (sizes[linked] * rng.random(len(u)) ** 3).astype(int)
    return Graph.from_edges(u, np.minimum((np.cumsum(sizes) - sizes)[linked] + page, len(host) - 1))


def pareto_blocks(n: int) -> Graph:
    """Eight equal blocks with Pareto degrees, whose seven low eigenvalues are nearly equal."""
    rng, size = np.random.default_rng(0), n // 8
    odds = np.minimum(1 + rng.pareto(1.3, (8, size)), 1_000)
    odds = np.cumsum(odds / odds.sum(axis=1, keepdims=True))  # block b spans b to b + 1
    own = rng.integers(8, size=8 * n)
    other = (own + (rng.random(8 * n) < 0.15) * rng.integers(1, 8, 8 * n)) % 8
    u, v = (np.searchsorted(odds, block + rng.random(8 * n)) for block in (own, other))
    shuffled = rng.permutation(8 * size + 1)
    return Graph.from_edges(shuffled[u], shuffled[v])


def lfr(n: int, mixing: float) -> tuple[Matrix, np.ndarray]:
    """An LFR benchmark graph from NetworKit, and its communities."""

    def build():
        import networkit

        networkit.setSeed(0, False)
        networkit.setNumberOfThreads(1)
        maker = networkit.generators.LFRGenerator(n)
        maker.generatePowerlawDegreeSequence(15, 100, -2)
        maker.generatePowerlawCommunitySizeSequence(100, max(200, n // 100), -1)
        maker.setMu(mixing)
        u, v = np.array(list(maker.generate().iterEdges())).T
        return Graph.from_edges(u, v).to_scipy(), np.array(maker.getPartition().getVector())

    return isolated(build)


KINDS: dict[str, Callable[[int], Graph]] = {
    "2-D mesh": generators.mesh,
    "3-D mesh": lambda n: generators.grid(*[round(n ** (1 / 3))] * 3, shuffle=True),
    "roads": generators.roads,
    "10-NN": lambda n: nearest_neighbours(np.random.default_rng(0).random((n, 3)), 10),
    "planted blocks": generators.planted_blocks,
    "power-law": lambda n: generators.planted_blocks(n, 8, degree=16, mixing=0.15, exponent=2.5),
}
MORE_KINDS: dict[str, Callable[[int], Graph]] = {
    "10 blocks": lambda n: generators.planted_blocks(n, 10, degree=16, mixing=0.2),
    "web": web,
    "Pareto blocks": pareto_blocks,
}
LARGE_FILES = ("road-FLA.gr.xz", "mdual.graph.gz", "com-dblp.ungraph.txt.gz")
SMALL_FILES = (
    *("4elt.graph.gz", "power.graph.gz", "ca-GrQc.txt.gz", "wiki-Vote.txt.gz", "netscience.mtx"),
    *("karate.mtx", "football.gml", "polblogs.gml.gz", "email-Eu-core.txt.gz", "cora.cites"),
    "lastfm_asia_edges.csv.gz",
)


def size(quick: bool) -> int:
    return QUICK if quick else FULL


def cached(name: str, build: Callable[[], Matrix]) -> Matrix:
    """The matrix stored under this name, which is built if it is not there yet."""
    file = CACHE / f"{name.replace(' ', '-')}.npz"

    def store():
        draft = file.with_suffix(f".{os.getpid()}.npz")
        scipy.sparse.save_npz(draft, build(), compressed=False)
        draft.replace(file)

    if not file.exists():
        print(f"Building {file}", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        isolated(store)
    return scipy.sparse.load_npz(file)


def generated(kind: str, n: int = FULL) -> Matrix:
    """A graph of one of the ``KINDS`` or ``MORE_KINDS``, with about n vertices."""
    return cached(
        f"{kind}-{n}", lambda: (KINDS | MORE_KINDS)[kind](n).largest_component().to_scipy()
    )


def data_file(name: str) -> Path | None:
    """A file among the public graphs, or None where ``GPUCLUSTER_DATA`` does not hold it."""
    folder = os.environ.get("GPUCLUSTER_DATA")
    file = Path(folder or "", "graphs", name)
    return file if folder and file.exists() else None


def public(files=LARGE_FILES + SMALL_FILES) -> Named:
    """The largest component of each of these public graphs that is at hand."""
    for file in filter(None, map(data_file, files)):
        name = file.name.partition(".")[0]
        yield name, cached(name, lambda: gpucluster.read_graph(file).largest_component().to_scipy())


def large(quick: bool, kinds=tuple(KINDS)) -> Named:
    """Each generated kind, then in a full run the large public graphs."""
    for kind in kinds:
        yield kind, generated(kind, size(quick))
    if not quick:
        yield from public(LARGE_FILES)


def csr_bytes(matrix: Matrix) -> int:
    return matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes


def memory_budget(matrix: Matrix) -> int:
    """What a cut may use beyond its input: twice the matrix, and 200 bytes a vertex."""
    return 2 * csr_bytes(matrix) + 200 * matrix.shape[0]
