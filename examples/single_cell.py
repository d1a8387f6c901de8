"""Cell types at several resolutions: python examples/single_cell.py [CONNECTIVITIES]

From Scanpy, save the matrix with scipy.sparse.save_npz("cells.npz", adata.obsp["connectivities"]),
or pass it to spectral_clusterings as it is.
"""

import sys

import numpy as np

import gpucluster

if len(sys.argv) > 1:
    connectivities = gpucluster.read_graph(sys.argv[1])
else:
    # Three lineages of two types each, in 20 principal components.
    rng = np.random.default_rng(0)
    types = np.repeat(rng.normal(size=(3, 20)), 2, axis=0) + 0.7 * rng.normal(size=(6, 20))
    cells = np.repeat(types, [900, 600, 500, 400, 400, 200], axis=0) + rng.normal(size=(3_000, 20))
    connectivities = gpucluster.knn_graph(cells, 15).to_scipy()

# One eigen-solve serves every k.
for k, clusters in gpucluster.spectral_clusterings(connectivities, [3, 6, 9]).items():
    print(f"k = {k}: worst conductance {clusters.conductances.max():.3f}, sizes", *clusters.sizes)
    np.savetxt(f"cell-types-{k}.txt", clusters.labels, fmt="%d")
print("Wrote cell-types-K.txt, with a line for each cell")
