"""Protein families from pairwise scores: python examples/protein_families.py [LINKS [K [PROTEIN]]]

LINKS is a table of two proteins and a score, such as a links file from STRING.
"""

import sys

import numpy as np

import gpucluster

if len(sys.argv) > 1:
    graph = gpucluster.read_graph(sys.argv[1])
else:
    rng = np.random.default_rng(0)
    family = np.repeat(["kinase", "protease", "globin", "channel"], [90, 60, 30, 20])
    proteins = np.array([f"{name}-{number}" for number, name in enumerate(family)])
    a, b = np.triu_indices(len(proteins), 1)
    related = family[a] == family[b]
    hit = rng.random(len(a)) < np.where(related, 0.3, 0.01)
    scores = np.where(related, rng.integers(400, 1000, len(a)), rng.integers(150, 500, len(a)))
    graph = gpucluster.Graph.from_edges(proteins[a[hit]], proteins[b[hit]], scores[hit])

families = gpucluster.spectral_clustering(graph, int(sys.argv[2]) if sys.argv[2:] else "auto")
print(families)
for number in range(families.k):
    print(f"Family {number}:", *graph.names[families.labels == number][:4], "...")

# One protein's family can be found without clustering the rest.
protein = sys.argv[3] if sys.argv[3:] else graph.names[families.labels == families.k - 1][0]
around = gpucluster.local_cluster(graph, [protein])
print(f"{protein} is in a group of {around.size}, with conductance {around.conductance:.3f}")
