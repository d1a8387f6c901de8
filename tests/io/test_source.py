"""Encodings, compression, and files that are mostly empty."""

import gzip
import io

import pytest

from gpucluster import Graph, InputError, read_graph, write_graph

WESTERN = ["Zoë", "José", "Müller", "Ångström", "Éloïse", "São Paulo", "Straße", "Sørensen", "Niño"]
WESTERN += ["O’Brien", "Šárka", "œuvre", "£10 fund", "café", "A – B", "Coca-Cola®", "Þór", "µm"]
UTF = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@pytest.mark.parametrize("encoding", [*UTF, "cp1252"])
def test_one_unusual_name_in_any_encoding(read, encoding):
    for name in WESTERN + ["東京", "Иван", "😀", "é\x1b[0m"] * (encoding == "utf-8"):
        graph = read(f"from,to\nAnn,Bob\nBob,{name}\n".encode(encoding))
        assert set(graph.names) == {"Ann", "Bob", name}
        assert any("--encoding" in note for note in graph.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(read, encoding):
    assert "José" in read(("ann,bob\nbob,cy\n" * 20_000 + "bob,José\n").encode(encoding)).names


@pytest.mark.parametrize("suffix", [".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip"])
def test_each_compression_is_written_alike_each_time_and_read_by_its_content(tmp_path, suffix):
    path, graph = tmp_path / f"g.csv{suffix}", Graph.from_edges(range(999), range(1, 1000))
    write_graph(graph, path)
    data = path.read_bytes()
    assert len(data) < 5000
    assert read_graph(io.BytesIO(data)).n_edges == 999
    with pytest.raises(InputError, match="cut short"):
        read_graph(io.BytesIO(data[:-9]))
    if suffix != ".zip":  # it records the time
        write_graph(graph, path)
        assert path.read_bytes() == data


@pytest.mark.parametrize("empty", ["\n", " \n", ",\n"])
def test_a_long_run_of_empty_rows_hides_no_edge(read, empty):
    gap = empty * 1_200_000
    assert read(gzip.compress(f"1,2\n{gap}2,3\n3,4\n{gap}".encode(), 1)).n_edges == 3
    with pytest.raises(InputError, match="Line 1,200,003 has 1 field"):
        read(f"1,2\n2,3\n{gap}4\n")
    assert read(f"{gap}1,2\n2,3\n").n_edges == 2
