"""A scikit-learn estimator. Importing this module imports scikit-learn."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from .backend import Array, backend_of, thread_count, to_host
from .clusters import Clustering, spectral_clustering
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
CHOICES = {
    "affinity": ("nearest_neighbors", *PRECOMPUTED, *pairwise.kernel_metrics()),
    "eigen_solver": (None, "arpack", "lobpcg", "amg"),
    "assign_labels": ("kmeans", "discretize", "cluster_qr"),
}
FAINTEST = 1e-100
"""Kernel values under this share of the largest are on their way to underflow, and count as 0."""
BYTES_PER_PAIR = 32


class SpectralClustering(ClusterMixin, BaseEstimator):
    """:func:`gpucluster.spectral_clustering` under the parameters of scikit-learn's estimator.

    ``eigen_solver``, ``n_components``, ``n_init``, ``assign_labels`` and ``verbose`` steer
    scikit-learn's own method, and are accepted without effect. ``random_state=None`` gives the same
    labels every run, and ``n_jobs=None`` uses every core. ``n_clusters`` may be ``"auto"``.
    ``regularization`` and ``backend`` are those of ``spectral_clustering``.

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
        clustering = spectral_clustering(
            graph,
            self.n_clusters,
            regularization=self.regularization,
            tol=None if self.eigen_tol in ("auto", 0) else float(self.eigen_tol),
            seed=self._seed(),
            **where,
        )
        self.clustering_ = clustering
        self._affinity = graph  # a pickled Clustering leaves its graph behind
        self.labels_ = clustering.labels
        if self.affinity not in PRECOMPUTED:
            self.labels_ = _with_strays_attached(clustering, X)
        self.labels_ = backend_of(self.labels_).xp.asarray(self.labels_, copy=True)  # writable
        return self

    @property
    def affinity_matrix_(self) -> Any:
        return self._affinity.to_scipy()

    def _check_parameters(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (name == "affinity" and callable(value)):
                listed = ", ".join(map(str, choices))
                raise InputError(f"{name} must be one of {listed}, not {value!r}.")
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 2:
            raise InputError(
                "n_neighbors counts the point itself, so it must be a whole number of at least 2, "
                f"not {self.n_neighbors!r}."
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
            return as_graph(X)
        if self.affinity not in ("nearest_neighbors", "precomputed_nearest_neighbors"):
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
        if not weights.any():
            raise InputError(f"The kernel is 0 for all pairs. Lower gamma, or use {way_out}.")
        if weights.min() < 0:
            raise InputError(f"The kernel is negative for some pairs. Use 'rbf' or {way_out}.")
        weights[weights < FAINTEST * weights.max()] = 0
        return replace(as_graph(weights), notes=())  # only rounding made the directions unequal

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity in PRECOMPUTED
        return tags


def _with_strays_attached(clustering: Clustering, points: Any) -> Array:
    """Labels without −1, which scikit-learn's callers do not expect."""
    if clustering.sizes.sum() == clustering.graph.n_vertices:
        return clustering.labels
    labels = to_host(clustering.labels).copy()
    points, stray = to_host(points) if on_device(points) else points, labels < 0
    labels[stray] = labels[~stray][
        pairwise.pairwise_distances_argmin(points[stray], points[~stray])
    ]
    return backend_of(clustering.labels).asarray(labels)
