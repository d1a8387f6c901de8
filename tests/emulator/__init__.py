"""A GPU for machines that have none. docs/architecture.md says what it does and does not show.

Only :func:`missing` works without CuPy, array-api-strict and g++; ``device`` needs them all.
"""

import functools
import importlib.util
import shutil


@functools.cache
def missing() -> tuple[str, ...]:
    """What the emulator needs and this machine lacks."""
    packages = [name for name in ("cupy", "array_api_strict") if not importlib.util.find_spec(name)]
    return (*packages, *([] if shutil.which("g++") else ["g++"]))
