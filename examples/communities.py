"""Communities in a social network: python examples/communities.py [EDGES [K]]"""

import sys

import numpy as np

import gpucluster

if len(sys.argv) > 1:
    graph = gpucluster.read_graph(sys.argv[1])
else:
    graph = gpucluster.generators.planted_blocks(3_000, 5, degree=14, mixing=0.15, exponent=2.5)

communities = gpucluster.spectral_clustering(graph, int(sys.argv[2]) if sys.argv[2:] else "auto")
print(communities)

degrees = graph.to_scipy().sum(axis=1)
for community in range(communities.k):
    members = np.flatnonzero(communities.labels == community)
    hubs = members[np.argsort(-degrees[members])[:3]]
    print(f"Best connected in community {community}:", *graph.names[hubs])

gpucluster.plot.save(gpucluster.plot.cluster(communities), "communities.png")
print("Drew communities.png")
