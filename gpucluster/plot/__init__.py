"""Pictures of results. Each function returns a Matplotlib figure, and opens no window."""

from ..errors import optional_import

optional_import("matplotlib", package="matplotlib", purpose="Drawing")

from .canvas import save  # noqa: E402
from .clusters import cluster  # noqa: E402
from .cuts import cut  # noqa: E402
from .dendrogram import hierarchy  # noqa: E402
from .mixing_curve import mixing  # noqa: E402
from .segments import segment  # noqa: E402
from .sweeps import local  # noqa: E402

__all__ = ["cluster", "cut", "hierarchy", "local", "mixing", "save", "segment"]
