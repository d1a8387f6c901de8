import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

nx = pytest.importorskip("networkx")

from gpucluster import nx_backend  # noqa: E402


@pytest.fixture
def python(tmp_path, pytestconfig):
    """Runs Python where the entry points of pyproject.toml are installed."""
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    info = tmp_path / "gpucluster-0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: gpucluster\nVersion: 0\n")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{g}]\ngpucluster = {p['gpucluster']}\n" for g, p in project["entry-points"].items()
        )
    )
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])

    def run(*args, **variables):
        env = os.environ | {"PYTHONPATH": path} | variables
        done = subprocess.run(
            [sys.executable, *args], cwd=tmp_path, env=env, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_networkx_passes_its_own_tests(python):
    report = python(
        *("-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not ordering"),
        *("--pyargs", "networkx.linalg.tests.test_algebraic_connectivity"),
        *("-o", "log_cli=true", "--log-cli-level=DEBUG"),
        NETWORKX_TEST_BACKEND="gpucluster",
        NETWORKX_FALLBACK_TO_NX="True",
    )
    for name in ("algebraic_connectivity", "fiedler_vector", "spectral_bisection"):
        assert f"Using backend 'gpucluster' for call to '{name}'" in report
        assert f"instead of 'gpucluster' backend for call to '{name}'" not in report
    assert int(re.search(r"(\d+) passed", report)[1]) > 40


def test_dispatch_is_lazy_never_stale_and_falls_back(python):
    script = """
import sys, networkx as nx
G = nx.path_graph(2)
nx.is_connected(G)
assert "gpucluster" not in sys.modules
assert nx.algebraic_connectivity(G, backend="gpucluster") == 2
G[0][1]["weight"] = 4
assert nx.algebraic_connectivity(G, backend="gpucluster") == 8
nx.config.backend_priority = ["gpucluster"]
assert nx.spectral_ordering(nx.path_graph(3))[1] == 1
G[0][1]["weight"] = float("inf")
assert nx.algebraic_connectivity(G) == float("inf")
"""
    python("-W", "error", "-c", script)


def test_the_manuals_calls_run(python, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "migrating.md").read_text("utf-8")
    block = re.search(r"```python no-run\n(nx\..*?)```", page, re.DOTALL)[1]
    python("-W", "error", "-c", f"import networkx as nx; G = nx.path_graph(9)\n{block}")


def weighted(graph):
    rng = np.random.default_rng(0)
    nx.set_edge_attributes(graph, {e: 1e9 * rng.uniform(0.1, 3) for e in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize(
    "graph",
    [
        nx.les_miserables_graph(),
        nx.grid_2d_graph(25, 25),
        weighted(nx.barabasi_albert_graph(700, 2, seed=0)),
        nx.star_graph(400),
    ],
    ids=["small", "repeated", "hubs", "star"],
)
def test_agrees_with_lapack(graph, normalized, backend, monkeypatch):
    monkeypatch.setenv("GPUCLUSTER_BACKEND", backend)
    matrix = nx.normalized_laplacian_matrix if normalized else nx.laplacian_matrix
    laplacian = matrix(graph).toarray()
    value = np.linalg.eigvalsh(laplacian)[1]
    found = nx_backend.algebraic_connectivity(graph, normalized=normalized)
    assert found == pytest.approx(value, rel=1e-8)
    vector = nx_backend.fiedler_vector(graph, normalized=normalized)
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert np.linalg.norm(laplacian @ vector - value * vector) < 2e-8 * value


@pytest.mark.parametrize("n", [310, 455, 600])
def test_an_eigenvalue_that_repeats_hundreds_of_times(n):
    for graph, value in ((nx.star_graph(n), 1), (nx.complete_bipartite_graph(3, n), 3)):
        assert nx_backend.algebraic_connectivity(graph) == pytest.approx(value, rel=1e-8)


def test_bisection_keeps_any_node_names():
    graph = nx.relabel_nodes(nx.barbell_graph(3, 0), {0: "a", 1: (1, 2), 5: 2.5})
    assert nx_backend.spectral_bisection(graph) == ({"a", (1, 2), 2}, {3, 4, 2.5})


def test_weight_none_ignores_weights():
    graph = weighted(nx.cycle_graph(4))
    assert nx_backend.algebraic_connectivity(graph, weight=None) == pytest.approx(2)


def partitions(nodes):
    if not nodes:
        yield []
        return
    for rest in partitions(nodes[1:]):
        yield [{nodes[0]}, *rest]
        for k, part in enumerate(rest):
            yield [*rest[:k], part | {nodes[0]}, *rest[k + 1 :]]


@pytest.mark.parametrize("weight", ["weight", "other", None])
@pytest.mark.parametrize("resolution", [0, 0.1, 1, 3])
@pytest.mark.parametrize("loop", [0, 3, 6])
def test_louvain_maximises_networkxs_modularity(weight, resolution, loop):
    """Loops count twice in a degree, parallel edges add up, and a lone node is a community."""
    graph = nx.MultiGraph(nx.barbell_graph(3, 0))
    graph.add_edges_from([(2, 3, {"other": 9}), (0, 1)] + [(2, 2, {"weight": 0.5})] * loop)
    graph.add_node(("alone", 1))
    options = {"weight": weight, "resolution": resolution}
    best = max(nx.community.modularity(graph, p, **options) for p in partitions(list(graph)))
    found = nx_backend.louvain_communities(graph, seed=0, **options)
    assert nx.community.modularity(graph, found, **options) == pytest.approx(best)
    assert {("alone", 1)} in found


def test_louvain_repeats_with_a_seed_and_leaves_the_rest_to_networkx(python):
    script = """
import networkx as nx, numpy as np
from networkx.algorithms.community import louvain_communities as louvain, modularity
G = nx.les_miserables_graph()
ours = louvain(G, seed=1, backend="gpucluster")
assert ours == louvain(G, seed=1, backend="gpucluster")
assert modularity(G, ours) > modularity(G, louvain(G, seed=1)) - 0.005
assert nx.community.is_partition(G, louvain(G, seed=np.random.default_rng(), backend="gpucluster"))
assert louvain(nx.empty_graph(2), backend="gpucluster") == [{0}, {1}]
declined = [(nx.DiGraph(G), {}), (G, {"max_level": 1}), (G, {"threshold": 0.5})]
expected = [louvain(graph, seed=1, **options) for graph, options in declined]
nx.config.backend_priority = ["gpucluster"]
assert expected == [louvain(graph, seed=1, **options) for graph, options in declined]
"""
    python("-W", "error", "-c", script)
