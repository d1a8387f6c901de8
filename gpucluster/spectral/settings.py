"""The options of whatever solves."""

from dataclasses import dataclass
from numbers import Integral, Real

from ..errors import InputError

BUDGETS = {"auto": 2_000, "lobpcg": 2_000, "power": 20_000}
"""The solvers, and each one's default ``max_iter``."""


@dataclass(frozen=True)
class Settings:
    solver: str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.solver not in BUDGETS:
            raise InputError(f"solver must be one of {', '.join(BUDGETS)}, not {self.solver!r}.")
        if self.tol is not None and not (isinstance(self.tol, Real) and 0 < float(self.tol) < 1):
            raise InputError(f"tol must be a number between 0 and 1, not {self.tol!r}.")
        if self.max_iter is not None and not (
            isinstance(self.max_iter, Integral) and self.max_iter >= 1
        ):
            raise InputError(
                f"max_iter must be a whole number of at least 1, not {self.max_iter!r}."
            )
        if not isinstance(self.seed, Integral):
            raise InputError(f"seed must be a whole number, not {self.seed!r}.")
        object.__setattr__(self, "seed", int(self.seed))

    @property
    def budget(self) -> int:
        return self.max_iter or BUDGETS[self.solver]
