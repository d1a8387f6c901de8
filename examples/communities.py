"""Communities in a social network: python examples/communities.py [EDGES [RESOLUTION]]"""

import sys

import gpucluster

if len(sys.argv) > 1:
    graph = gpucluster.read_graph(sys.argv[1])
else:
    graph = gpucluster.generators.planted_blocks(3_000, 5, degree=14, mixing=0.15, exponent=2.5)

communities = gpucluster.communities(graph, float(sys.argv[2]) if sys.argv[2:] else 1.0)
print(communities)

gpucluster.plot.save(gpucluster.plot.cluster(communities), "communities.png")
print("Drew communities.png")
