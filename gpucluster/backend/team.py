"""Runs a list of compiled kernels on a team of threads, without returning to Python in between.

Waking a Python thread takes longer than most of a multigrid cycle's kernels do. So the threads
are woken once for the whole list, and wait for each other in compiled code.
"""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .dialect import helper
from .native import compile_host_loop
from .native_types import address_of, call, fetch_add, load_acquire
from .session import share_work

HEADER = 4
"""A launch is this many words (code address, rows, parts, argument count), then its arguments."""
CHUNKS_A_PART = 16
"""Chunks in a thread's part. More even out uneven rows and busy cores, and cost more to claim."""
LINE_WORDS = 16
"""Words in the longest common cache line, Apple's. Each counter has its own."""
SPINS = 20_000
"""Checks after which a waiting thread offers its core, in case the one it waits for needs it."""


@helper
def _take_rows(program: Any, at: int, counters: Any, slot: int, me: int) -> None:
    """Run this thread's own part of a launch, which its cache holds, then help with the others."""
    code, n, parts = program[at], program[at + 1], program[at + 2]
    chunk = n // (parts * CHUNKS_A_PART) + 1 if parts > 1 else n
    done = 0
    for turn in range(parts):
        part = (me + turn) % parts
        first, last = n * part // parts, n * (part + 1) // parts
        while True:
            start = first + fetch_add(counters, slot + LINE_WORDS * (part + 1), chunk)
            if start >= last:
                break
            end = start + chunk if start + chunk < last else last
            call(code, address_of(program, at + HEADER), start, end)
            done += end - start
    fetch_add(counters, slot, done)


def _work(program: Any, counters: Any, me: int, give_way: int) -> None:
    at = slot = 0
    while at < program.shape[0]:
        n, parts = program[at + 1], program[at + 2]
        spins = 0
        while load_acquire(counters, slot) < n:
            # A thread that was given no part still steps in if the others do not come.
            if spins == (0 if me < parts else SPINS):
                _take_rows(program, at, counters, slot, me)
            elif spins > SPINS:
                call(give_way, 0, 0, 0)
            spins += 1
        at += HEADER + program[at + 3]
        slot += LINE_WORDS * (parts + 1)


@functools.cache
def _compiled() -> tuple[Callable[..., None], int]:
    words = (np.dtype(np.int64), 1, 1)
    if sys.platform == "win32":
        give_way = ctypes.windll.kernel32.SwitchToThread
    else:
        give_way = ctypes.CDLL(None).sched_yield
    address = ctypes.cast(give_way, ctypes.c_void_p).value or 0
    return compile_host_loop(_work, (words, words, int, int)), address


def run(program: bytes, n_counters: int, threads: int, arrays: Any) -> None:
    """Run the launches. Each thread keeps ``arrays`` alive, even if the caller is interrupted."""
    work, give_way = _compiled()
    words, counters = np.frombuffer(program, np.int64), np.zeros(LINE_WORDS * n_counters, np.int64)

    def member(me: int, _kept_alive: Any = arrays) -> None:
        work(words, counters, me, give_way)

    if threads == 1:
        member(0)
    else:
        share_work(member, threads, wait=False)  # on a busy machine, one may be slow to leave
