"""The gpucluster command.

A command is a function named like its module, and listed in ``COMMANDS``. Its docstring is its
help. A parameter whose type is a dataclass stands for all that group's options::

    def mixing(source: GraphInput, compute: Compute, output: Output, epsilon: Epsilon = 0.25):
        loaded = source.read()
        output.show(mixing_time(loaded.graph, epsilon=epsilon, **compute.options))

Given several GRAPHs, it is called once for each.

Every command is imported at each start, so it imports heavy packages inside its function.
"""

import importlib
from typing import Annotated

import typer

from .command import Command, as_command
from .terminal import prepare_process

COMMANDS = [
    "cut",
    "cluster",
    "communities",
    "hierarchy",
    "partition",
    "score",
    "local",
    "mixing",
    "segment",
    "info",
    "demo",
    "doctor",
]

app = typer.Typer(
    name="gpucluster",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import PackageNotFoundError, version

        try:
            print("gpucluster", version("gpucluster"))
        except PackageNotFoundError:
            print("gpucluster, from a checkout that is not installed")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Find a graph's bottlenecks and clusters, on a GPU or on CPU threads."""


for _name in COMMANDS:
    app.command(cls=Command)(
        as_command(getattr(importlib.import_module(f".{_name}", __name__), _name))
    )


def main() -> None:
    prepare_process()
    app(prog_name="gpucluster")
