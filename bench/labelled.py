"""Graphs whose true clusters are known: public ones with their publishers' labels, and points."""

import gzip
import re
from collections.abc import Iterator

import numpy as np

import gpucluster
from gpucluster.io.labels import read_labels

from .graphs import Matrix, data_file

Labelled = Iterator[tuple[str, Matrix, np.ndarray]]

FILES = {
    "karate": ("karate.mtx", "karate.labels.txt"),
    "football": ("football.gml", None),
    "polblogs": ("polblogs.gml.gz", None),
    "email-Eu-core": ("email-Eu-core.txt.gz", "email-Eu-core-department-labels.txt"),
    "cora": ("cora.cites", "cora.labels.csv"),
    "lastfm_asia": ("lastfm_asia_edges.csv.gz", "lastfm_asia_target.csv.gz"),
}
"""Each graph, and its labels unless they are the node attribute ``value``."""


def public() -> Labelled:
    """The largest component of each that is at hand, unweighted."""
    for name, (graph_file, label_file) in FILES.items():
        if file := data_file(graph_file):
            graph = gpucluster.read_graph(file, weights="ignore")
            labels = (
                read_labels(data_file(label_file), graph).values if label_file else _values(file)
            )
            kept = graph.components.labels == np.argmax(graph.components.sizes)
            classes = np.unique(labels[kept], return_inverse=True)[1]
            yield name, graph.largest_component().to_scipy(), classes


def _values(file) -> np.ndarray:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        return np.array(re.findall(r"^\s*value (\d+)", lines.read(), re.MULTILINE), int)


def points() -> Labelled:
    """scikit-learn's sample data, as graphs of ten nearest neighbours."""
    from sklearn import datasets, neighbors

    sets = {
        "two moons": datasets.make_moons(2000, noise=0.08, random_state=0),
        "circles": datasets.make_circles(2000, noise=0.06, factor=0.5, random_state=0),
        "digits": datasets.load_digits(return_X_y=True),
    }
    for name, (coordinates, labels) in sets.items():
        near = neighbors.kneighbors_graph(coordinates, 10)
        yield name, gpucluster.as_graph(near, symmetrize="mean").to_scipy(), labels
