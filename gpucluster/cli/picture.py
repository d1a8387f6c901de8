"""The --plot option."""

from dataclasses import dataclass
from typing import Annotated, Any

from ..backend import report
from .command import WRITES
from .options import option
from .output import OUTPUT


@dataclass(frozen=True)
class Picture:
    plot: Annotated[
        str | None, option("Draw the result: .png, .svg or .pdf.", OUTPUT, metavar="FILE"), WRITES
    ] = None

    def __post_init__(self) -> None:
        """Fail before the long work, if Matplotlib is missing or the format is unknown."""
        if self.plot is not None:
            from ..plot.canvas import format_of

            format_of(self.plot)

    def draw(self, name: str, *results: Any) -> None:
        """Save the picture of this name in ``gpucluster.plot``, if the user asked for one."""
        if self.plot is not None:
            from .. import plot

            report("Drawing")
            plot.save(getattr(plot, name)(*results), self.plot)
