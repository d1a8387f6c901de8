"""``python -m gpucluster``."""

from .cli import main

main()
