import pytest

from gpucluster import read_graph


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def edges_of():
    """A graph as {(name, name): weight}, with each edge once."""

    def edges(graph):
        matrix, names = graph.to_scipy().tocoo(), graph.names.tolist()
        entries = zip(matrix.row, matrix.col, matrix.data.tolist(), strict=True)
        return {(names[i], names[j]): w for i, j, w in entries if i <= j}

    return edges


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the graph."""

    def read(content, name="graph.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_graph(path, **options)

    return read
