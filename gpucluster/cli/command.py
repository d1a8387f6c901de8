"""What every command gets: option groups, a run for each input, progress, errors and exit codes."""

import dataclasses
import functools
import inspect
import json
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Annotated, Any

import numpy as np
import typer
from typer.core import TyperCommand

from ..backend import execute
from ..backend.session import session
from ..errors import BackendError, ConvergenceError, GpuclusterError, InputError
from .paths import READS_EACH, Paths, has_role
from .terminal import reporting, say, tell

BUG, BAD_INPUT, NOT_CONVERGED, NO_BACKEND = 1, 2, 3, 4

one_of_several: ContextVar[str | None] = ContextVar("one_of_several", default=None)
"""The input at hand, if the command was given more than one."""


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer wants it, with each dataclass parameter spread into its fields."""
    own = inspect.signature(function).parameters
    groups = {n: p.annotation for n, p in own.items() if dataclasses.is_dataclass(p.annotation)}
    members: dict[str, Any] = {n: inspect.signature(g).parameters for n, g in groups.items()}  # type: ignore[arg-type]
    spread = (p for name in own for p in members.get(name, {name: own[name]}).values())
    flat = list({p.name: p for p in spread}.values())  # two groups may share an option

    @functools.wraps(function)
    def run(**values: Any) -> None:
        paths, as_json = Paths(flat, values), bool(values.get("json"))
        try:
            runs = paths.runs()
            if "backend" in values:
                with reporting():
                    _check_backend(values["backend"], values.get("threads"))
        except GpuclusterError as error:
            raise typer.Exit(_report(error, None, as_json)) from None
        codes = []
        for file, own_values in runs:
            token = one_of_several.set(file if len(runs) > 1 else None)
            try:
                run_once(own_values, piping=paths.table_to_stdout)
            except (typer.Exit, BrokenPipeError):
                raise
            except Exception as error:
                codes.append(_report(error, file, as_json))
            finally:
                one_of_several.reset(token)
        if codes:
            raise typer.Exit(codes[0])

    def run_once(values: dict[str, Any], *, piping: bool) -> None:
        with (
            reporting(piping=piping) as progress,
            session(values.get("threads"), progress if values.get("progress", True) else None),
        ):
            if one_of_several.get() and not values.get("json"):
                say(f"==> {one_of_several.get()} <==")
            function(**{name: argument(name, values) for name in own})

    def argument(name: str, values: dict[str, Any]) -> Any:
        group: Any = groups.get(name)
        return group(**{field: values[field] for field in members[name]}) if group else values[name]

    parameters = [p.replace(kind=p.KEYWORD_ONLY, annotation=_as_parsed(p)) for p in flat]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _as_parsed(parameter: inspect.Parameter) -> Any:
    annotation = parameter.annotation
    several = has_role(parameter, READS_EACH)
    return Annotated[list[str], *annotation.__metadata__] if several else annotation


class Command(TyperCommand):
    """Under ``--json``, a mistake in the command line is reported as JSON too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer's usage errors have no public class
            if as_json and hasattr(error, "format_message"):
                _print_json_error(InputError(error.format_message()), None)
            raise


def _check_backend(name: str | None, threads: int | None) -> None:
    """Run an empty job, so that a backend that is missing fails before the graph is read."""
    nothing: dict[str, Any] = {"work": 0, "memory": 0, "progress": None}
    execute(lambda _: None, beside=np.empty(0), backend=name, threads=threads, **nothing)


def _report(error: Exception, file: str | None, as_json: bool) -> int:
    """Tell the user of a failure, and return its exit code."""
    if isinstance(error, MemoryError):
        error = BackendError(str(error) or "This machine ran out of memory.")
    if isinstance(error, GpuclusterError):
        unnamed = one_of_several.get() and not str(error).startswith(f"{file}: ")
        tell(f"error: {file}: {error}" if unnamed else f"error: {error}")
    else:
        tell("".join(traceback.format_exception(error)).rstrip())
    if as_json:
        _print_json_error(error, file)
    return _exit_code(error)


def _print_json_error(error: Exception, file: str | None) -> None:
    fields = {"error": str(error), "type": type(error).__name__, "exit_code": _exit_code(error)}
    with suppress(InputError):  # standard output may be what failed
        say(json.dumps({"file": file} | fields))


def _exit_code(error: Exception) -> int:
    if isinstance(error, ConvergenceError):
        return NOT_CONVERGED
    if isinstance(error, BackendError):
        return NO_BACKEND
    return BAD_INPUT if isinstance(error, GpuclusterError) else BUG
