"""The few roads that hold a network together: python examples/road_bottleneck.py [ROADS]

Without a file it lays out a town with three bridges. That gives the picture in the README.
"""

import sys

import numpy as np
import scipy.sparse

import gpucluster

if len(sys.argv) > 1:
    roads, crossings = gpucluster.read_graph(sys.argv[1]).largest_component(), None
else:
    rng = np.random.default_rng(1)
    u, v = scipy.sparse.triu(gpucluster.generators.grid(26, 20).to_scipy()).nonzero()
    x, y = np.indices((26, 20)).reshape(2, -1)
    east = x > 14 + 3 * np.sin(y / 3)
    bridge = (y[u] == y[v]) & np.isin(y[u], [4, 9, 14])
    built = np.where(east[u] == east[v], (rng.random(len(u)) < 0.88) | bridge, bridge)
    roads = gpucluster.Graph.from_edges(u[built], v[built]).largest_component()
    places = np.column_stack([x + 1.8 * east, y]) + rng.normal(0, 0.14, (len(x), 2))
    crossings = places[roads.names]

cut = gpucluster.spectral_cut(roads)
print(cut)
for here, there in cut.crossing_edges()[:20]:
    print(f"The road from {here} to {there} crosses the bottleneck.")

gpucluster.plot.save(gpucluster.plot.cut(cut, positions=crossings), "cut.png")
print("Drew cut.png")
