"""The few roads that hold a network together: python examples/road_bottleneck.py [ROADS]

Without a file it lays streets over three towns. That gives the picture in the README.
"""

import sys

import numpy as np

import gpucluster

if len(sys.argv) > 1:
    roads, crossings = gpucluster.read_graph(sys.argv[1]).largest_component(), None
else:
    rng = np.random.default_rng(3)
    centres = np.array([[0, 0], [2.6, 3.2], [7.4, 0.9]])
    places = centres[rng.choice(3, 1_500, p=[0.35, 0.25, 0.4])] + rng.normal(size=(1_500, 2))
    places = np.vstack([places, rng.uniform([-1, -1], [8, 4], (250, 2))])
    roads = gpucluster.knn_graph(places, 5, weights="plain").largest_component()
    crossings = places[roads.names]

cut = gpucluster.spectral_cut(roads)
print(cut)
for here, there in cut.crossing_edges()[:20]:
    print(f"The road from {here} to {there} crosses the bottleneck.")

gpucluster.plot.save(gpucluster.plot.cut(cut, positions=crossings), "cut.png")
print("Drew cut.png")
