"""Points and images.

`knn_graph` stands beside scikit-learn's `kneighbors_graph` on all cores, made symmetric; "found" is
the share of its edges that ours has. The estimators both take `affinity="nearest_neighbors"`, and
scikit-learn's time is that of its fastest solver; AMI is adjusted mutual information with the true
classes. For the photograph, scikit-learn has the weights of its own example.
"""

import numpy as np

import gpucluster

from .. import ours, peer, speedup

PEERS = ("scikit-learn", "pyamg", "faiss-cpu")
SEGMENTS = 6


def cells(n, dimension=50):
    """Ten overlapping groups near a 12-dimensional subspace, like cells' principal components."""
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=n)
    latent = rng.normal(size=(n, 12)) + 1.5 * rng.normal(size=(10, 12))[truth]
    return latent @ rng.normal(size=(12, dimension)) + rng.normal(size=(n, dimension)), truth


def neighbour_rows(quick):
    scale = 50 if quick else 1
    rng = np.random.default_rng(0)
    for points in (
        rng.random((100, 2)),
        cells(10_000 // scale)[0],
        rng.random((1_000_000 // scale, 3)),
        cells(50_000 // scale)[0],
        cells(120_000 // scale)[0],
    ):

        def theirs():
            from sklearn.neighbors import kneighbors_graph

            matrix = kneighbors_graph(points, 10, n_jobs=-1)
            return matrix.maximum(matrix.T)

        us = ours(lambda: gpucluster.knn_graph(points, 10, weights="plain", backend="numpy"))
        them = peer(theirs, us, needs="sklearn.neighbors", factor=15)
        found = them.finished and us.value.to_scipy().multiply(them.value).nnz / them.value.nnz
        yield {
            "Points": "{:,} × {}".format(*points.shape),
            "knn_graph": us,
            "scikit-learn": speedup(us, them),
            "Found": f"{found:.1%}" if found else "–",
        }


def faiss_neighbours(points, k=10):
    """Faiss's inverted file, widened until it finds 95% of a sample's true neighbours."""
    import faiss

    n, dimension = points.shape
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(dimension), dimension, 2 * int(n**0.5))
    index.cp.niter, index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 5, 1, 40
    index.train(points)
    index.add(points)
    sample = points[:: n // 500]
    farthest = faiss.knn(sample, points, k + 1)[0][:, -1:] * 1.0001
    while np.mean(index.search(sample, k + 1)[0][:, 1:] <= farthest) < 0.95:
        if index.nprobe >= index.nlist:
            break
        index.nprobe = int(np.ceil(1.25 * index.nprobe))
    return index.search(points, k + 1)[1]


def embedding_rows(quick):
    points = cells(2_000 if quick else 100_000, 384)[0].astype(np.float32)
    us = ours(lambda: gpucluster.knn_graph(points, 10, backend="numpy"))
    them = peer(lambda: faiss_neighbours(points), us, needs="faiss", factor=15)
    name = "{:,} × {}".format(*points.shape)
    yield {"Embeddings": name, "knn_graph": us, "Faiss at 95% recall": speedup(us, them)}


def fastest(job, us, solvers):
    """The quickest of scikit-learn's solvers. Each is stopped once it is behind."""
    best = None
    for solver in solvers:
        limit = best.seconds if best and best.finished else max(5, 20 * us.seconds)
        timing = peer(lambda: job(solver), us, needs="sklearn.cluster pyamg", limit=limit)
        if best is None or timing.finished:
            best = timing
    return best


def estimator_rows(quick):
    from sklearn import cluster, datasets
    from sklearn.metrics import adjusted_mutual_info_score

    large = 2_000 if quick else 300_000
    for name, (points, truth) in {
        "two moons": datasets.make_moons(1_000, noise=0.07, random_state=0),
        "circles": datasets.make_circles(1_000, noise=0.06, factor=0.5, random_state=0),
        "digits": datasets.load_digits(return_X_y=True),
        "ten groups in 50-D": cells(large // 10),
        "blobs in 3-D": datasets.make_blobs(large, 3, centers=8, random_state=0),
    }.items():
        options = {"n_clusters": len(set(truth)), "affinity": "nearest_neighbors", "n_jobs": -1}

        def theirs(solver):
            model = cluster.SpectralClustering(**options, eigen_solver=solver, random_state=0)
            return model.fit_predict(points)

        def ami(timing):
            return (
                f"{adjusted_mutual_info_score(truth, timing.value):.3f}" if timing.finished else "–"
            )

        us = ours(
            lambda: gpucluster.SpectralClustering(**options, backend="numpy").fit_predict(points)
        )
        them = fastest(theirs, us, ("amg", "lobpcg", "arpack"))
        yield {
            "Data": f"{name}, {len(points):,}",
            "SpectralClustering": us,
            "scikit-learn": speedup(us, them),
            "AMI": ami(us),
            "Its AMI": ami(them),
        }


def image_rows(quick):
    from PIL import Image
    from skimage import data

    side = 100 if quick else 1_000
    photo = np.asarray(Image.fromarray(data.astronaut()).resize((side, side)))

    def segment():
        graph = gpucluster.image_graph(photo, backend="numpy")
        return gpucluster.spectral_clustering(graph, SEGMENTS, backend="numpy").labels

    def theirs(solver):
        from sklearn.cluster import spectral_clustering
        from sklearn.feature_extraction.image import img_to_graph

        graph = img_to_graph(photo.mean(axis=2))
        graph.data = np.exp(-10 * graph.data / graph.data.std()) + 1e-6
        options = {"eigen_solver": solver, "assign_labels": "cluster_qr", "random_state": 0}
        return spectral_clustering(graph, n_clusters=SEGMENTS, **options)

    us = ours(segment)
    them = fastest(theirs, us, ("amg", "arpack", "lobpcg"))
    name = f"astronaut, {side:,} × {side:,}"
    yield {"Photograph": name, f"{SEGMENTS} segments": us, "scikit-learn": speedup(us, them)}


def run(quick):
    yield from neighbour_rows(quick)
    yield from embedding_rows(quick)
    yield from estimator_rows(quick)
    yield from image_rows(quick)
