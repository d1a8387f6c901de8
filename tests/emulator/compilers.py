"""A kernel's CUDA C: transpiled by CuPy, built by g++ to run here, and checked by NVRTC.

This is the one file that uses CuPy's private names, and the reason that the tests pin CuPy.
"""

import ctypes
import functools
import hashlib
import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import cupy
import numpy as np
from cupy._core import core
from cupy.cuda import compiler
from cupyx.jit import _compile, _cuda_typerules, _cuda_types

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpucluster-emulator"
"""Its files are named by a hash of their source, so checkouts and processes can share it."""

PRELUDE = Path(__file__).with_name("prelude.h").read_text()
FUSED = ["-ffp-contract=fast", *(["-mfma"] if platform.machine() == "x86_64" else [])]
GXX = ["g++", "-std=c++17", "-O2", *FUSED, "-fwrapv", "-fno-strict-aliasing", "-w", "-pipe"]
CUDA_HEADERS = ("complex.cuh", "carray.cuh", "atomics.cuh", "math_constants.h", "float16.cuh")


class Built(NamedTuple):
    source: str
    launch: ctypes._CFuncPtr


def type_of(argument):
    """The C type that ``cupyx.jit`` gives an argument, where NumPy's arrays stand for CuPy's."""
    if isinstance(argument, np.ndarray):
        return _array_type(argument.dtype, argument.ndim, argument.flags.c_contiguous)
    return _cuda_typerules.get_ctype_from_scalar("numpy", argument)


@functools.cache
def _array_type(dtype, ndim, contiguous):
    return _cuda_types.CArray(dtype, ndim, contiguous, True)


def pack(arguments, types) -> bytes:
    """The arguments as ``launch`` in prelude.h reads them, in words of 8 bytes."""
    return b"".join(
        np.array([x.ctypes.data, *x.shape, *x.strides], np.int64).tobytes()
        if isinstance(x, np.ndarray)
        else kind.dtype.type(x).tobytes().ljust(8, b"\0")
        for x, kind in zip(arguments, types, strict=True)
    )


def build(kernel, types) -> Built:
    """A ``cupyx.jit`` kernel for arguments of these types, as a function of this machine."""
    attributes = ['extern "C"', "__global__"]
    result = _compile.transpile(kernel._func, attributes, kernel._mode, types, _cuda_types.void)
    source = re.sub(r"^#include .*$", "", result.code, flags=re.MULTILINE)
    starts = np.cumsum([0, *(8 + 16 * getattr(kind, "_ndim", 0) for kind in types)])
    unpacked = ", ".join(f"*({t}*)(a + {at})" for t, at in zip(types, starts, strict=False))
    entry = f"static void one_thread(char* a) {{ {result.func_name}({unpacked}); }}"
    # PyDLL keeps the GIL, because the thread numbers are global variables.
    launch = ctypes.PyDLL(str(_shared_library("\n".join([PRELUDE, source, entry])))).launch
    launch.argtypes = (ctypes.c_uint, ctypes.c_uint, ctypes.c_char_p)
    launch.restype = ctypes.POINTER(ctypes.c_longlong)
    return Built(source, launch)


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


def nvrtc_errors(names: dict[str, str]) -> str | None:
    """What NVRTC has against these sources, each with its kernel's name, when built for an H100.

    They are compiled as one program, because CuPy's headers take far longer than a kernel.
    """
    proofs = {source: _cached(".sm_90", source, cupy.__version__) for source in names}
    unproven = [source for source, proof in proofs.items() if not proof.exists()]
    if not unproven:
        return None
    parts = [f"#include <cupy/{header}>" for header in CUDA_HEADERS]
    for number, source in enumerate(unproven):
        body = source.replace('extern "C" ', "")
        parts.append(f'namespace kernel_{number} {{\n#line 1 "{names[source]}"\n{body}\n}}')
    options = core.assemble_cupy_compiler_options(_compile.Generated().options)
    options += ("-ftz=true", "-arch=sm_90", "--device-as-default-execution-space")
    try:
        compiler._NVRTCProgram("\n".join(parts), "kernels.cu", method="cubin").compile(options)
    except compiler.CompileException as error:
        return error.get_message()
    for source in unproven:
        proofs[source].touch()
    return None


def _cached(suffix: str, *parts: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256("\0".join([platform.machine(), *parts]).encode()).hexdigest()
    return CACHE / (digest[:32] + suffix)
