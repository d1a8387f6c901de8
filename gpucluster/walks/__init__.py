"""Questions about the walk itself: its mixing time, PageRank, and the cluster around a vertex."""

from .local import local_cluster, local_clusters
from .mixing import Mixing, mixing_time
from .pagerank import personalized_pagerank

__all__ = ["Mixing", "local_cluster", "local_clusters", "mixing_time", "personalized_pagerank"]
