"""Reading files.

From a file to a clean symmetric graph, beside each format's usual reader. The edge lists hold
random pairs in random order. Their peer is `pandas.read_csv`, then `factorize` for text ids, then
SciPy's COO to CSR and `maximum` with the transpose; it takes integer ids as row numbers, and
checks nothing. Memory is the peak that reading adds.
"""

import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse

import gpucluster

from .. import graphs, megabytes, ours, peer, speedup, usual
from ..measure import isolated

PEERS = ("pandas", "pyarrow", "networkx", "networkit")
EDGES_PER_VERTEX = 10
MARKUP_SHARE = 300
"""GML, GraphML and Pajek are timed on a graph this many times smaller."""


def from_frame(frame):
    import pandas as pd

    u, v, w = frame.iloc[:, 0], frame.iloc[:, 1], frame.get("weight")
    if u.dtype.kind == "i":
        u, v = u.to_numpy(np.int32), v.to_numpy(np.int32)
    else:
        u, v = pd.factorize(pd.concat([u, v]))[0].astype(np.int32).reshape(2, -1)
    return usual.from_edges(u, v, w).nnz


def by_pandas(path):
    import pandas as pd

    return from_frame(pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path))


def by_pandas_dimacs(path):
    import pandas as pd

    return from_frame(pd.read_csv(path, sep=" ", skiprows=1, header=None, usecols=[1, 2]))


def by_mmread(path):
    import scipy.io

    return scipy.io.mmread(path).tocsr().nnz


def by_networkit(path):
    import networkit

    return networkit.readGraph(str(path), networkit.Format.METIS).numberOfEdges()


def by_networkx(path):
    import networkx as nx

    read = {".gml": nx.read_gml, ".graphml": nx.read_graphml, ".net": nx.read_pajek}[path.suffix]
    return nx.to_scipy_sparse_array(read(path)).nnz


def write(path, n):
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet

    rng = np.random.default_rng(0)
    u, v = rng.integers(n, size=(2, EDGES_PER_VERTEX * n))
    table = {"source": u, "target": v}
    if path.stem == "text":
        table = {
            name: pc.binary_join_element_wise("user_", pa.array(ids).cast(pa.string()), "")
            for name, ids in table.items()
        }
    elif path.stem == "weighted":
        table["weight"] = rng.integers(1, 10_000, len(u)) / 1000
    bare = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    if path.suffix == ".csv":
        with path.open("wb") as file:
            file.write(",".join(table).encode() + b"\n")
            pyarrow.csv.write_csv(pa.table(table), file, bare)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table(table), path)
    elif path.suffix == ".col":
        bare.delimiter = " "
        with path.open("wb") as file:
            file.write(f"p edge {n} {len(u)}\n".encode())
            pyarrow.csv.write_csv(
                pa.table([pa.repeat("e", len(u)), u + 1, v + 1], list("euv")), file, bare
            )
    elif path.suffix in (".mtx", ".graph", ".npz"):
        gpucluster.write_graph(gpucluster.Graph.from_edges(u, v).to_scipy(), path)
    else:
        import networkx as nx

        graph = nx.Graph(zip(u.tolist(), v.tolist(), strict=True))
        {".gml": nx.write_gml, ".graphml": nx.write_graphml, ".net": nx.write_pajek}[path.suffix](
            graph, path
        )


CASES = [
    ("CSV, integer ids", "integers.csv", "pandas", by_pandas),
    ("CSV, text ids", "text.csv", "pandas", by_pandas),
    ("CSV, weights", "weighted.csv", "pandas", by_pandas),
    ("Parquet", "integers.parquet", "pandas", by_pandas),
    ("DIMACS", "integers.col", "pandas", by_pandas_dimacs),
    ("Matrix Market", "integers.mtx", "scipy.io", by_mmread),
    ("METIS", "integers.graph", "networkit", by_networkit),
    (".npz", "integers.npz", "scipy.sparse", lambda path: scipy.sparse.load_npz(path).nnz),
    ("GML", "small.gml", "networkx", by_networkx),
    ("GraphML", "small.graphml", "networkx", by_networkx),
    ("Pajek", "small.net", "networkx", by_networkx),
]


def run(quick):
    for name, file, library, read in CASES:
        n = graphs.size(quick) // (MARKUP_SHARE if file.startswith("small") else 1)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, file)
            isolated(lambda: write(path, n))
            us = ours(lambda: gpucluster.read_graph(path).n_edges)
            them = peer(lambda: read(path), us, needs=library)
        yield {
            "File": name,
            "Edges": us.value,
            "Time": us,
            "Peer": library,
            "Against it": speedup(us, them),
            "Memory": megabytes(us.memory),
            "Peer's memory": megabytes(them.memory),
        }
