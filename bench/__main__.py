"""Runs the benchmarks and prints their tables."""

import argparse
import functools
import importlib
import pkgutil
import sys

from . import report, suites
from .measure import clock, isolated

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def run_suite(name: str, quick: bool) -> str | None:
    """Print a suite's section as it grows, and return it. None if it had nothing to measure."""
    suite = importlib.import_module(f"{suites.__name__}.{name}")
    heading, _, text = suite.__doc__.strip().partition("\n")
    head = f"## {heading.rstrip('.')}\n{text}".rstrip()
    print(f"\n{head}", flush=True)
    lines = []
    for line in report.markdown(suite.run(quick)):
        lines.append(line)
        print(line, flush=True)
    if not lines:
        return None
    foot = report.provenance(name, getattr(suite, "PEERS", ()))
    print(f"\n{foot}", flush=True)
    return "\n".join([head, *lines, "", foot])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="small inputs, to see that it runs")
    mode.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in SUITES]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(SUITES)}")
    failed = []
    for name in options.suites or SUITES:
        try:
            suite = functools.partial(run_suite, name, options.quick)
            seconds, section = clock(functools.partial(isolated, suite))
        except RuntimeError:
            failed.append(name)
            continue
        print(f"({name} took {seconds:.0f} s)", file=sys.stderr)
        if options.write and section:
            page = report.with_section(report.PAGE.read_text("utf-8"), name, section)
            report.PAGE.write_text(page, "utf-8")
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
