"""The files of a command: one run for each input, and outputs checked before any work starts.

A path option says what it is for with one of the roles below in its ``Annotated``.
"""

import inspect
import os
from pathlib import PurePath
from typing import Any

from ..errors import InputError
from ..io.atomic import check_writable
from ..io.source import suffix_of

READS, WRITES, WRITES_TABLE = "reads", "writes", "writes a table"
READS_EACH = "reads each"
"""An argument that takes several files. The command runs once for each, and sees only that one."""
READS_MATCHING = "reads the matching"
"""An argument that goes with one input alone, so that with several it must hold ``{name}``."""

NAME = "{name}"
_STDOUT = ("-", "/dev/stdout")
_NOT_TABLES = (".xlsx", ".xls", ".json", ".png", ".svg", ".pdf", ".npz", ".npy", ".mtx")


def has_role(parameter: inspect.Parameter, *roles: str) -> bool:
    return any(role in getattr(parameter.annotation, "__metadata__", ()) for role in roles)


class Paths:
    """The paths among a command's parameters, and the values that it was given."""

    def __init__(self, parameters: list[inspect.Parameter], values: dict[str, Any]) -> None:
        self._parameters, self._values = parameters, values

    def _given(self, *roles: str) -> list[str]:
        marked = [p.name for p in self._parameters if has_role(p, *roles)]
        return [name for name in marked if self._values[name] is not None]

    @property
    def inputs(self) -> list[str]:
        return [file for name in self._given(READS_EACH) for file in self._values[name]]

    @property
    def table_to_stdout(self) -> bool:
        return any(self._values[name] in _STDOUT for name in self._given(WRITES_TABLE))

    def runs(self) -> list[tuple[str | None, dict[str, Any]]]:
        """Each input, with the values for its run. Raises if an output could not be written."""
        if len(self.inputs) > 1:
            for name in self._given(READS_MATCHING, WRITES, WRITES_TABLE):
                if NAME not in (path := self._values[name]):
                    raise InputError(
                        f"There are {len(self.inputs):,} inputs, so {path} must hold {NAME}, "
                        "which stands for each input's name without its folder and ending."
                    )
        runs: list[tuple[str | None, dict[str, Any]]]
        runs = [(file, self._for_input(file)) for file in self.inputs] or [(None, self._values)]

        def all_of(*roles: str) -> list[str]:
            return [values[name] for _, values in runs for name in self._given(*roles)]

        read = all_of(READS_EACH, READS_MATCHING, READS)
        _check(read, all_of(WRITES_TABLE), all_of(WRITES), json=bool(self._values.get("json")))
        return runs

    def _for_input(self, file: str) -> dict[str, Any]:
        others = self._given(READS_MATCHING, READS, WRITES, WRITES_TABLE)
        filled = {name: self._values[name].replace(NAME, _stem(file)) for name in others}
        return self._values | filled | dict.fromkeys(self._given(READS_EACH), file)


def _stem(file: str) -> str:
    """``roads`` for ``data/roads.mtx.gz``."""
    name, suffix = PurePath("stdin" if file == "-" else file).name, suffix_of(file)
    return name[: name.lower().rindex(suffix)] if suffix else PurePath(name).stem


def _check(read: list[str], tables: list[str], others: list[str], *, json: bool) -> None:
    written = others + tables
    if read.count("-") > 1 or sum(path in _STDOUT for path in written) + json > 1:
        raise InputError("Standard input and output ('-') can each serve one purpose only.")
    for path in tables:
        if (suffix := suffix_of(path)) in _NOT_TABLES:
            raise InputError(f"Cannot write a table as {suffix}. Use .csv, .tsv or .parquet.")
    inputs = ["/dev/stdin" if path == "-" else path for path in read]
    used = {_identity(path): [path] for path in inputs}
    for path in written:
        check_writable(path, keep=used.get(_identity(path), ()))
        used[_identity(path)] = [path]


def _identity(path: str) -> Any:
    """What two names of one file share, so that paths need not be compared in pairs."""
    resolved = os.path.realpath(os.path.expanduser(path))
    return os.stat(resolved)[1:3] if os.path.exists(resolved) else resolved  # inode and device
