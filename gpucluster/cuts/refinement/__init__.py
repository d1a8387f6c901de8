"""Improves a partition on the host, where it is the same whichever backend proposed it."""
