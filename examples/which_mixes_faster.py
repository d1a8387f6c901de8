"""Which graph a walk crosses sooner: python examples/which_mixes_faster.py [GRAPH GRAPH ...]"""

import sys

import gpucluster
from gpucluster import generators

graphs = {file: gpucluster.read_graph(file).largest_component() for file in sys.argv[1:]} or {
    "the grid": generators.grid(20, 20),
    "the ring of cliques": generators.ring_of_cliques(20, 20),
}

times = {name: gpucluster.mixing_time(graph) for name, graph in graphs.items()}
for name, mixing in times.items():
    print(f"{name}: {mixing.steps:,} steps, past a bottleneck of {mixing.conductance:.2g}")
print("The fastest to mix is", min(times, key=lambda name: times[name].steps))
