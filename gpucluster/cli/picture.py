"""The --plot option, and --panel for the pictures that have several."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from ..backend import report
from ..errors import InputError
from .options import option
from .output import OUTPUT
from .paths import WRITES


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

    def draw(self, name: str, *results: Any, **options: Any) -> None:
        """Save the picture of this name in ``gpucluster.plot``, if the user asked for one."""
        if self.plot is not None:
            from .. import plot

            report("Drawing")
            plot.save(getattr(plot, name)(*results, **options), self.plot)


@dataclass(frozen=True)
class _Panels(Picture):
    panel: str | None = None
    names: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.panel is not None and self.plot is None:
            raise InputError("--panel chooses what --plot draws. Add --plot FILE.")
        if self.panel not in (None, *self.names):
            raise InputError(f"--panel must be one of {', '.join(self.names)}, not {self.panel!r}.")

    def draw(self, name: str, *results: Any, **options: Any) -> None:
        super().draw(name, *results, panel=self.panel, **options)


def _panel(names: tuple[str, ...]) -> Any:
    return option(f"Draw one panel only: {', '.join(names)}.", OUTPUT, metavar="NAME")


@dataclass(frozen=True)
class CutPicture(_Panels):
    names = ("vertices", "side", "sweep")
    panel: Annotated[str | None, _panel(names)] = None


@dataclass(frozen=True)
class LocalPicture(_Panels):
    names = ("side", "sweep")
    panel: Annotated[str | None, _panel(names)] = None


@dataclass(frozen=True)
class ClusterPicture(_Panels):
    names = ("vertices", "clusters", "matrix")
    panel: Annotated[str | None, _panel(names)] = None


@dataclass(frozen=True)
class SpectralPicture(_Panels):
    names = ("eigenvalues", *ClusterPicture.names)
    panel: Annotated[str | None, _panel(names)] = None
