"""The benchmarks: ``python -m bench [SUITE...] [--quick] [--write]``.

A suite is a module in ``bench/suites``. Its docstring is its heading and its text. Its
``run(quick)`` yields a dict for each row of a table, and a string for each paragraph; a row with
other keys starts a new table::

    def run(quick):
        for name, matrix in graphs.large(quick):
            us = ours(lambda: gpucluster.spectral_cut(matrix).conductance)
            them = peer(lambda: metis(matrix), us, needs="pymetis")
            yield {"Graph": name, "Time": us, "φ": us.value, "METIS": speedup(us, them)}

A suite imports its peers inside its jobs, so that it loads where they are not installed. It
names their distributions in ``PEERS``, whose versions then stand under its tables.
"""

from . import graphs
from .measure import Timing, measure, ours, peer
from .report import geometric_mean, megabytes, speedup

__all__ = ["Timing", "geometric_mean", "graphs", "measure", "megabytes", "ours", "peer", "speedup"]
