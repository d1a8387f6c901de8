"""A kernel's CUDA C: built by g++ to run here, and checked by NVRTC."""

import ctypes
import hashlib
import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path

import cupy
from cupy.cuda import compiler

from gpucluster.backend import cuda

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpucluster-emulator"
"""Its files are named by a hash of their source, so checkouts and processes can share it."""

PRELUDE = Path(__file__).with_name("prelude.h").read_text() + cuda.PRELUDE
GXX = ["g++", "-std=c++17", "-O2", "-ffp-contract=off", "-fwrapv", "-fno-strict-aliasing"]
GXX += ["-fvisibility=hidden", "-w", "-pipe"]
NVRTC = (*cuda.OPTIONS, "-ftz=true", "-arch=sm_90")
"""Our options, and those that CuPy adds for an H100."""


class Outcome(ctypes.Structure):
    """Of a launch: the access that was out of bounds, and the most iterations by one thread."""

    _fields_ = tuple((f, ctypes.c_longlong) for f in ("faulty", "index", "size", "longest_loop"))


def build(program: cuda.Program, strict: bool):
    """The program as ``launch(blocks, threads, packed arguments)``, a function of this machine."""
    counting = re.sub(r"(?m)^ *(for|while) \(.*\{$", r"\g<0> iterations++;", program.source)
    parts = f"#define STRICT {strict:d}", PRELUDE, counting, f"LAUNCHER({program.entry})"
    # PyDLL keeps the GIL, because the thread numbers are global variables.
    launch = ctypes.PyDLL(str(_shared_library("\n".join(parts)))).launch
    launch.argtypes = (ctypes.c_uint, ctypes.c_uint, ctypes.c_char_p)
    launch.restype = ctypes.POINTER(Outcome)
    return launch


def _shared_library(source: str) -> Path:
    library = _cached(".so", source, *GXX)
    if not library.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            fresh = Path(folder, "kernel.so")
            command = [*GXX, "-shared", "-fPIC", "-xc++", "-", "-nodefaultlibs", "-lm", "-lc"]
            done = subprocess.run(
                [*command, "-o", fresh], input=source, text=True, capture_output=True
            )
            if done.returncode:
                raise RuntimeError(f"g++ refused a kernel:\n{done.stderr}")
            fresh.replace(library)
    return library


def nvrtc(source: str, name: str = "kernel") -> None:
    """Compile a kernel as CuPy would for a card, which needs no driver."""
    program = f'{cuda.PRELUDE}#line 1 "{name}"\n{source}'
    compiler._NVRTCProgram(program, "kernel.cu", method="cubin").compile(NVRTC)


def nvrtc_errors(names: dict[str, str]) -> str | None:
    """What NVRTC has against these sources, each with its kernel's name."""
    errors = []
    for source, name in names.items():
        proof = _cached(".sm_90", source, cuda.PRELUDE, cupy.__version__, *NVRTC)
        try:
            if not proof.exists():
                nvrtc(source, name)
                proof.touch()
        except compiler.CompileException as error:
            errors.append(error.get_message())
    return "\n".join(errors) or None


def _cached(suffix: str, *parts: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256("\0".join([platform.machine(), *parts]).encode()).hexdigest()
    return CACHE / (digest[:32] + suffix)
