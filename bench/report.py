"""Figures as Markdown, and each suite's section of docs/benchmarks.md."""

import datetime
import importlib.metadata
import os
import platform
import re
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path

from gpucluster.backend import thread_count

from .measure import Timing

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
OUR_PACKAGES = ("numpy", "scipy", "numba")


def speedup(us: Timing, them: Timing) -> str:
    """How many times as long the peer took. A loss is in bold."""
    if not us.finished:
        return "**lost**" if them.finished else "–"
    if them.failure:
        return them.failure
    ratio = them.seconds / us.seconds
    places = 0 if ratio >= 20 else 1 if ratio >= 2 else 2 if ratio >= 0.1 else 3
    text = f"{ratio:,.{places}f}×"
    return f"> {text}" if them.stopped else f"**{text}**" if ratio < 1 else text


def megabytes(count: float | None) -> str:
    return "–" if count is None else f"{count / 1e6:,.0f} MB"


def geometric_mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return statistics.geometric_mean(values) if values else None


def markdown(items: Iterable[dict | str]) -> Iterator[str]:
    """The lines for what a suite yields, each as soon as it is known."""
    columns = None
    for item in items:
        if isinstance(item, str):
            columns = None
            yield from ("", item)
            continue
        if list(item) != columns:
            columns = list(item)
            yield from ("", _row(columns), "|" + "---|" * len(columns))
        yield _row(item.values())


def _row(values: Iterable[object]) -> str:
    return "| " + " | ".join(map(_cell, values)) + " |"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "–" if value is None else str(value)


def provenance(suite: str, peers: Iterable[str]) -> str:
    """The command, the date, the hardware and the versions behind a section."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    versions = [
        f"{found.name} {found.version}"
        for name in (*OUR_PACKAGES, *peers)
        for found in list(importlib.metadata.distributions(name=name))[:1]
    ]
    return (
        f"`python -m bench {suite}` on {datetime.date.today()}: {_processor()}, "
        f"{thread_count()} cores, {memory:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}, {', '.join(versions)}."
    )


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return named[1] if named else platform.machine()


def with_section(page: str, suite: str, text: str) -> str:
    """The page with this suite's section replaced. A suite without one is for contributors."""
    start, end = f"<!-- {suite} -->", f"<!-- /{suite} -->"
    before, found, rest = page.partition(start)
    return f"{before}{start}\n{text}\n{end}{rest.partition(end)[2]}" if found else page
