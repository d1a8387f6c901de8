"""Read-only arrays for the objects that users hold."""

from dataclasses import fields
from typing import Any, Self, TypeVar

import numpy as np

T = TypeVar("T")


def read_only(value: T) -> T:
    """A view of a NumPy array that cannot be written to. Anything else is returned as it is."""
    if not (isinstance(value, np.ndarray) and value.flags.writeable):
        return value
    view: Any = value.view()
    view.flags.writeable = False
    return view


class Frozen:
    """Base of a frozen dataclass whose NumPy arrays are read-only, also after unpickling.

    Only the fields are pickled, without what was cached from them.
    """

    def __post_init__(self) -> None:
        vars(self).update({name: read_only(value) for name, value in vars(self).items()})

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
