"""Dictionary encoding of many ids, by an open-addressing hash table with prefetching.

A million ids outgrow the cache, where Arrow's and pandas' tables wait for memory at each lookup.
With them, reading a million edges or more takes 1.1 to 1.4 times as long.
An id is known by a fingerprint: exact for integers, and of 96 bits for text, so that among a
billion names two are confused with a chance of 1e-11.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..backend import Array, concurrently, helper, host_loop, mix, prefetch, thread_count

IDS_AT_ONCE = 2**16
"""Ids fingerprinted at a time, so that their fingerprints stay in the cache."""
LOOKAHEAD = 16
NUMBER_BITS = 0xFFFFFFFF
"""The part of a slot's second word that holds its id's number plus 1."""


@helper
def _absorb(first: Any, second: Any, word: Any) -> tuple[np.uint64, np.uint64]:
    return mix(first ^ word), mix(second + word)


@host_loop
def _fingerprint_texts(offsets: Array, words: Array, out: Array) -> None:
    for k in range(out.shape[0]):
        p, end = np.int64(offsets[k]), np.int64(offsets[k + 1])
        first, second = mix(end - p), mix(p - end - 1)
        while p < end:
            beyond = np.uint64(8 * (p + 8 - end) if p + 8 > end else 0)
            first, second = _absorb(first, second, words[p] << beyond)
            p += 8
        out[k, 0], out[k, 1] = first, second & ~np.uint64(NUMBER_BITS)


@host_loop
def _look_up(prints: Array, slots: Array, count: int, numbers: Array, firsts: Array) -> int:
    """Number each fingerprint, and list where new ones stand. Returns how many are known now."""
    mask, low, before = np.uint64(slots.shape[0] - 1), np.uint64(NUMBER_BITS), count
    for k in range(prints.shape[0]):
        prefetch(slots, np.int64(prints[min(k + LOOKAHEAD, prints.shape[0] - 1), 0] & mask))
        first, second = prints[k, 0], prints[k, 1]
        s = first & mask
        while slots[s, 1] != 0 and (slots[s, 0] != first or slots[s, 1] & ~low != second):
            s = (s + np.uint64(1)) & mask
        if slots[s, 1] == 0:
            firsts[count - before] = k
            count += 1
            slots[s, 0], slots[s, 1] = first, second | np.uint64(count)
        numbers[k] = (slots[s, 1] & low) - np.uint64(1)
    return count


@host_loop
def _rehash(old: Array, slots: Array) -> None:
    mask = np.uint64(slots.shape[0] - 1)
    for k in range(old.shape[0]):
        if old[k, 1] != 0:
            s = old[k, 0] & mask
            while slots[s, 1] != 0:
                s = (s + np.uint64(1)) & mask
            slots[s, 0], slots[s, 1] = old[k, 0], old[k, 1]


def _words(texts: Any) -> tuple[np.ndarray, np.ndarray]:
    """An Arrow array's offsets, and the 8 bytes that start at each of its bytes."""
    _, ends, data = texts.buffers()
    index = np.int64 if str(texts.type) == "large_string" else np.int32
    offsets = np.frombuffer(ends, index, len(texts) + 1, texts.offset * index().itemsize)
    used = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    padded = np.concatenate([used, np.zeros(8, np.uint8)])
    words = np.ndarray(len(used) + 1, "<u8", padded, strides=(1,))
    return np.subtract(offsets, offsets[0], dtype=np.int64), words


def text_fingerprints(texts: Any) -> np.ndarray:
    """The fingerprints of an Arrow array of strings."""
    prints = np.empty((len(texts), 2), np.uint64)
    _fingerprint_texts(*_words(texts), prints)
    return prints


def text_order(texts: Any) -> np.ndarray:
    """What sorts an Arrow array of strings. The first 8 bytes that differ do most of the work."""
    import pyarrow.compute as pc

    extremes = [end.as_py().encode() for end in pc.min_max(texts).values()]
    shared = len(os.path.commonprefix(extremes))  # noqa: RUF071 (these are no paths)
    offsets, words = _words(texts)
    beyond = (8 * np.maximum(shared + 8 - np.diff(offsets), 0)).astype(np.uint64)
    keys = words[offsets[:-1] + shared].byteswap() >> beyond << beyond
    order = np.argsort(keys)
    if np.diff(keys[order]).all():
        return order
    return order[np.from_dlpack(pc.sort_indices(texts.take(order))).astype(np.int64)]


def integer_fingerprints(integers: np.ndarray) -> np.ndarray:
    prints = np.zeros((len(integers), 2), np.uint64)
    prints[:, 0] = mix(integers.astype(np.uint64))  # which is one to one
    return prints


def factorize(
    arrays: Sequence[Any], fingerprints: Callable[[Any], np.ndarray]
) -> tuple[list[Any], np.ndarray]:
    """The distinct ids in pieces, in the order they first come, and each id's place among them."""
    pieces = [
        array[k : k + IDS_AT_ONCE] for array in arrays for k in range(0, len(array), IDS_AT_ONCE)
    ]
    starts = np.cumsum([0, *map(len, pieces)]).tolist()
    numbers, firsts = np.empty(starts[-1], np.uint32), np.empty(IDS_AT_ONCE, np.int64)
    slots, count, distinct = np.zeros((2, 2), np.uint64), 0, []
    batch = 4 * thread_count()
    for first in range(0, len(pieces), batch):
        for k, prints in enumerate(
            concurrently(fingerprints, pieces[first : first + batch]), first
        ):
            if len(slots) < (needed := 2 * (count + len(prints))):
                old, slots = slots, np.zeros((2 ** needed.bit_length(), 2), np.uint64)
                _rehash(old, slots)
            before = count
            count = _look_up(prints, slots, count, numbers[starts[k] : starts[k + 1]], firsts)
            distinct.append(pieces[k].take(firsts[: count - before]))
    return distinct, numbers
