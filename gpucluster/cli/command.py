"""What every command gets: option groups, checked output paths, progress and exit codes."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import typer

from ..backend import execute
from ..backend.session import session
from ..errors import BackendError, ConvergenceError, GpuclusterError, InputError
from ..io.atomic import check_writable
from ..io.source import suffix_of
from .terminal import reporting, tell

BAD_INPUT, NOT_CONVERGED, NO_BACKEND = 2, 3, 4

READS, WRITES, WRITES_TABLE = "reads", "writes", "writes a table"
"""Put one in a path option's ``Annotated``, and the path is checked before the work starts."""

_STDOUT = ("-", "/dev/stdout")
_NOT_TABLES = (".xlsx", ".xls", ".json", ".png", ".svg", ".pdf", ".npz", ".npy", ".mtx", ".zst")


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer wants it, with each dataclass parameter spread into its fields."""
    own = inspect.signature(function).parameters
    groups = {n: p.annotation for n, p in own.items() if dataclasses.is_dataclass(p.annotation)}
    members: dict[str, Any] = {n: inspect.signature(g).parameters for n, g in groups.items()}  # type: ignore[arg-type]
    flat = [p for name in own for p in members.get(name, {name: own[name]}).values()]

    @functools.wraps(function)
    def run(**values: Any) -> None:
        try:
            read, tables, others = (_paths(flat, values, r) for r in (READS, WRITES_TABLE, WRITES))
            _check_paths(read, tables, others, json=bool(values.get("json")))
            with (
                reporting(piping=any(path in _STDOUT for path in tables)) as progress,
                session(values.get("threads"), progress if values.get("progress", True) else None),
            ):
                if "backend" in values:
                    _check_backend(values["backend"])
                function(**{name: argument(name, values) for name in own})
        except (GpuclusterError, MemoryError) as error:
            tell(f"error: {str(error) or 'This machine ran out of memory.'}")
            raise typer.Exit(_exit_code(error)) from None

    def argument(name: str, values: dict[str, Any]) -> Any:
        group: Any = groups.get(name)
        return group(**{field: values[field] for field in members[name]}) if group else values[name]

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in flat]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _check_backend(name: str | None) -> None:
    """Run an empty job, so that a backend that is missing fails before the graph is read."""
    nothing: dict[str, Any] = {"work": 0, "memory": 0, "threads": None, "progress": None}
    execute(lambda _: None, beside=np.empty(0), backend=name, **nothing)


def _exit_code(error: Exception) -> int:
    if isinstance(error, ConvergenceError):
        return NOT_CONVERGED
    return NO_BACKEND if isinstance(error, BackendError | MemoryError) else BAD_INPUT


def _paths(parameters: list[inspect.Parameter], values: dict[str, Any], role: str) -> list[str]:
    marked = [p for p in parameters if role in getattr(p.annotation, "__metadata__", ())]
    return [str(values[p.name]) for p in marked if values[p.name] is not None]


def _check_paths(read: list[str], tables: list[str], others: list[str], *, json: bool) -> None:
    written = others + tables
    if read.count("-") > 1 or sum(path in _STDOUT for path in written) + json > 1:
        raise InputError("Standard input and output ('-') can each serve one purpose only.")
    for path in tables:
        if (suffix := suffix_of(path)) in _NOT_TABLES:
            raise InputError(f"Cannot write a table as {suffix}. Use .csv, .tsv or .parquet.")
    inputs = ["/dev/stdin" if path == "-" else path for path in read]
    for k, path in enumerate(written):
        check_writable(path, keep=inputs + written[:k])
