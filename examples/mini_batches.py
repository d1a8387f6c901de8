"""Mini-batches for a graph neural network: python examples/mini_batches.py [EDGES [K]]

Each batch is one of k equal parts with the edges inside it, as in Cluster-GCN. ``edge_index`` may
as well be a PyTorch tensor, which stays on its GPU.
"""

import sys

import numpy as np

import gpucluster

if len(sys.argv) > 1:
    source = gpucluster.read_graph(sys.argv[1])
else:
    source = gpucluster.generators.planted_blocks(4_000, 16, degree=10, mixing=0.1)
edge_index, num_nodes = np.array(source.to_scipy().nonzero()), source.n_vertices  # 2 × E

graph = gpucluster.as_graph(edge_index, num_nodes=num_nodes)
parts = gpucluster.partition(graph, int(sys.argv[2]) if sys.argv[2:] else 8)

batch_of_edge = parts.labels[edge_index]
inside = batch_of_edge[0] == batch_of_edge[1]
for batch in range(parts.k):
    nodes = np.flatnonzero(parts.labels == batch)  # the rows of the features for this batch
    edges = np.searchsorted(nodes, edge_index[:, inside & (batch_of_edge[0] == batch)])
    print(f"Batch {batch}: {len(nodes):,} nodes, edge_index of shape {edges.shape}")
print(f"{parts.k} batches keep {inside.mean():.0%} of the edges")
