"""A scikit-learn estimator. Importing this module imports scikit-learn."""

import warnings
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from .backend import backend_of, thread_count, to_host
from .clusters import Clustering, score, spectral_clustering
from .clusters.clusterer import LEFT_OUT
from .errors import InputError, optional_import
from .graph import Graph, as_graph, knn_graph
from .graph.arrays import on_device
from .graph.limits import require_memory

optional_import("sklearn", package="scikit-learn", purpose="SpectralClustering")

from sklearn.base import BaseEstimator, ClusterMixin  # noqa: E402
from sklearn.metrics import pairwise  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.validation import validate_data  # noqa: E402

PRECOMPUTED = ("precomputed", "precomputed_nearest_neighbors")
NEIGHBOURS = ("nearest_neighbors", "precomputed_nearest_neighbors")
CHOICES = {
    "affinity": ("nearest_neighbors", *PRECOMPUTED, *pairwise.kernel_metrics()),
    "eigen_solver": (None, "arpack", "lobpcg", "amg"),
    "assign_labels": ("kmeans", "discretize", "cluster_qr"),
}
FAINTEST = 1e-100
"""Kernel values under this share of the largest are on their way to underflow, and count as 0."""
BYTES_PER_PAIR = 32
NEGATIVE = "The affinity is negative for some pairs. They are taken as 0."
FEW_POINTS, LEAKY, BETTER = 5, 0.02, 3
"""A far group of this many points is too small to count by default. It becomes a cluster after all
if the clusters would otherwise have a conductance above LEAKY, and this lowers it BETTER-fold."""


class SpectralClustering(ClusterMixin, BaseEstimator):
    """:func:`gpucluster.spectral_clustering` under the parameters of scikit-learn's estimator.

    ``eigen_solver``, ``n_components``, ``n_init``, ``assign_labels`` and ``verbose`` steer
    scikit-learn's own method, and are accepted without effect. ``random_state=None`` gives the same
    labels every run, and ``n_jobs=None`` uses every core. ``n_clusters`` may be ``"auto"``.
    ``min_k``, ``max_k``, ``min_size``, ``regularization`` and ``backend`` are those of
    ``spectral_clustering``. A negative affinity counts as 0, with a warning.

    Attributes:
        labels_: each sample's cluster. With a precomputed affinity, −1 marks a sample that has no
            path to any cluster; with points, such a sample takes its nearest neighbour's label.
        clustering_: the :class:`Clustering`, with each cluster's conductance.
        affinity_matrix_: the weights, as a sparse matrix without its diagonal.
    """

    def __init__(
        self,
        n_clusters: Any = 8,
        *,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        random_state: Any = None,
        n_init: int = 10,
        gamma: float = 1.0,
        affinity: Any = "rbf",
        n_neighbors: int = 10,
        eigen_tol: float | str = "auto",
        assign_labels: str = "kmeans",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        min_k: int | None = None,
        max_k: int | None = None,
        min_size: int | None = None,
        regularization: Any = "auto",
        backend: str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.eigen_solver = eigen_solver
        self.n_components = n_components
        self.random_state = random_state
        self.n_init = n_init
        self.gamma = gamma
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.eigen_tol = eigen_tol
        self.assign_labels = assign_labels
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.min_k = min_k
        self.max_k = max_k
        self.min_size = min_size
        self.regularization = regularization
        self.backend = backend

    def fit(self, X: Any, y: Any = None) -> "SpectralClustering":
        """Cluster points, or with ``affinity="precomputed"`` a matrix of weights or a Graph."""
        self._check_parameters()
        if isinstance(X, Graph) and self.affinity != "precomputed":
            raise InputError("To cluster a Graph, pass affinity='precomputed'.")
        if isinstance(X, Graph) or on_device(getattr(X, "data", None)) or on_device(X):
            self.n_features_in_ = X.n_vertices if isinstance(X, Graph) else X.shape[-1]
        else:
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        where: dict[str, Any] = {"backend": self.backend, "threads": self._threads()}
        graph = self._graph(X, where)
        clustering = self._cluster(graph, where)
        if self.affinity not in PRECOMPUTED:
            clustering = _with_every_point(clustering, X, where)
        self.clustering_ = clustering
        self._affinity = graph  # a pickled Clustering leaves its graph behind
        self.labels_ = backend_of(clustering.labels).xp.asarray(clustering.labels, copy=True)
        return self

    def _cluster(self, graph: Graph, where: dict[str, Any]) -> Clustering:
        options = {name: getattr(self, name) for name in ("min_k", "max_k", "regularization")}
        tol = None if self.eigen_tol in ("auto", 0) else float(self.eigen_tol)
        options |= {"tol": tol, "seed": self._seed(), **where}
        found = spectral_clustering(graph, self.n_clusters, min_size=self.min_size, **options)
        free = self.min_size is None and self.n_clusters != "auto"
        if not free or self.affinity in PRECOMPUTED or found.conductances.max() <= LEAKY:
            return found
        with suppress(InputError):  # there is no room for clusters that large
            other = spectral_clustering(graph, self.n_clusters, min_size=FEW_POINTS, **options)
            if BETTER * other.conductances.max() < found.conductances.max():
                return other
        return found

    @property
    def affinity_matrix_(self) -> Any:
        return self._affinity.to_scipy()

    def _check_parameters(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "affinity" and callable(value)):
                listed = ", ".join(map(str, choices))
                raise InputError(f"{name} must be one of {listed}, not {value!r}.")
        least = 2 if self.affinity in NEIGHBOURS else 1
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < least:
            raise InputError(
                "n_neighbors counts the point itself, so it must be a whole number of at least "
                f"{least}, not {self.n_neighbors!r}."
            )
        if self.eigen_tol != "auto" and not isinstance(self.eigen_tol, Real):
            raise InputError(f"eigen_tol must be 'auto' or a number, not {self.eigen_tol!r}.")

    def _threads(self) -> int | None:
        if isinstance(self.n_jobs, Integral) and self.n_jobs < 0:
            return max(1, thread_count() + 1 + self.n_jobs)
        return self.n_jobs

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _graph(self, X: Any, where: dict[str, Any]) -> Graph:
        if self.affinity == "precomputed":
            return _precomputed(X)
        if self.affinity not in NEIGHBOURS:
            return self._kernel_graph(to_host(X) if on_device(X) else X)
        options = {"weights": "plain", "symmetrize": "mean", **where}
        if self.affinity == "nearest_neighbors" and not hasattr(X, "tocsr"):
            return knn_graph(X, self.n_neighbors - 1, **options)
        from sklearn.neighbors import NearestNeighbors

        metric = "precomputed" if self.affinity in PRECOMPUTED else "euclidean"
        search = NearestNeighbors(n_neighbors=min(self.n_neighbors, X.shape[0]), metric=metric)
        return knn_graph(indices=search.fit(X).kneighbors(X, return_distance=False), **options)

    def _kernel_graph(self, X: Any) -> Graph:
        n = X.shape[0]
        way_out = "affinity='nearest_neighbors'"
        require_memory(BYTES_PER_PAIR * n * n, f"Without {way_out}, a kernel on {n:,} points")
        options = dict(self.kernel_params or {})
        if not callable(self.affinity):
            options |= {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        weights = pairwise.pairwise_kernels(X, metric=self.affinity, filter_params=True, **options)
        np.fill_diagonal(weights, 0)
        if weights.max() <= 0:
            raise InputError(
                f"The kernel is 0 or less for all pairs. Lower gamma, or use {way_out}."
            )
        if weights.min() < 0:
            warnings.warn(NEGATIVE, stacklevel=4)
        weights[weights < FAINTEST * weights.max()] = 0
        return replace(as_graph(weights), notes=())  # only rounding made the directions unequal

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity in PRECOMPUTED
        return tags


def _precomputed(matrix: Any) -> Graph:
    """The mean of each pair's two directions, as in scikit-learn. Negative weights count as 0."""
    if isinstance(matrix, Graph):
        return matrix
    try:
        return as_graph(matrix, symmetrize="mean")
    except InputError:
        graph = as_graph(matrix, symmetrize="mean", min_weight=0)  # any other fault is raised again
    warnings.warn(NEGATIVE, stacklevel=4)
    return graph


def _with_every_point(clustering: Clustering, points: Any, where: dict[str, Any]) -> Clustering:
    """The clustering without the label −1, which scikit-learn's callers do not expect."""
    if clustering.sizes.sum() == clustering.graph.n_vertices:
        return clustering
    labels = to_host(clustering.labels).copy()
    points, out = to_host(points) if on_device(points) else points, labels < 0
    labels[out] = labels[~out][pairwise.pairwise_distances_argmin(points[out], points[~out])]
    notes = [note for note in clustering.notes if not note.startswith(LEFT_OUT)]
    notes += [f"outlying points that took the label of the nearest clustered one: {out.sum():,}"]
    evidence = "eigenvalues", "embedded_vertices", "regularization", "eigengap"
    return replace(
        score(clustering.graph, labels, **where),
        notes=tuple(notes),
        **{name: getattr(clustering, name) for name in evidence},
    )
