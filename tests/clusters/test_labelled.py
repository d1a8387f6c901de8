"""Agreement with known clusters, beside scikit-learn."""

import warnings

import numpy as np
import pytest

from bench import labelled
from gpucluster import spectral_clustering

metrics = pytest.importorskip("sklearn.metrics")

PEERS = {
    "karate": (0.726, 0.670),
    "football": (0.908, 0.788),
    "polblogs": (0.005, 0.582),
    "email-Eu-core": (0.621, 0.584),
    "cora": (0.262, 0.364),
    "lastfm_asia": (0.669, 0.534),
}
"""The adjusted mutual information that scikit-learn and METIS reach."""


def agreement(matrix, truth, **options):
    labels = spectral_clustering(matrix, truth.max() + 1, **options).labels
    return metrics.adjusted_mutual_info_score(truth, labels)


def test_public_graphs(data_dir):
    found = {name: agreement(matrix, truth) for name, matrix, truth in labelled.public()}
    for name, peers in PEERS.items():
        assert found[name] >= max(peers) - 0.05, name
    assert np.mean(list(found.values())) >= 0.69


def test_points_do_as_well_as_in_scikit_learn():
    from sklearn.cluster import spectral_clustering as theirs

    for name, matrix, truth in labelled.points():
        with warnings.catch_warnings(action="ignore"):
            labels = theirs(matrix, n_clusters=truth.max() + 1, random_state=0)
        assert agreement(matrix, truth) >= metrics.adjusted_mutual_info_score(truth, labels), name
