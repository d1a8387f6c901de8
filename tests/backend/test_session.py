"""Threads: how many, and that their number never shows in a result."""

import functools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from gpucluster import InputError
from gpucluster.backend import CPU, blas, concurrently, machine, report, session_notes, thread_count
from gpucluster.backend.session import note, session
from gpucluster.graph.rows import row_sums
from tests.backend.processes import python
from tests.graph.samples import random_matrix, rows_of

THREADED_CALL = """
        import os, threading, time
        import numpy as np
        from gpucluster.backend.session import session
        from gpucluster.graph.rows import positions

        def call():
            with session(4):
                rows = np.arange(10**6, dtype=np.int32)
                print(np.array_equal(positions(rows, 10**6), rows), flush=True)
"""


def test_the_default_follows_the_affinity_and_sessions_nest(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 5, 6, 7}, raising=False)
    monkeypatch.setattr(machine, "_cpu_quota", lambda: 99)
    assert thread_count() == 5
    with session(3):
        with session(None):
            assert thread_count() == 3
        with session(1):
            assert thread_count() == 1
        assert thread_count() == 3


@pytest.mark.parametrize("options", [{"threads": 0}, {"threads": 1.5}, {"progress": True}])
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))), session(**options):
        pass


def test_progress_and_notes_belong_to_one_call():
    seen = []
    with session(progress=lambda *event: seen.append(event)):
        with session(2):
            report("solving", 0.5)
            note("careful")
        assert session_notes() == ("careful",)
    with session():
        report("unheard")
        assert (seen, session_notes()) == ([("solving", 0.5)], ())


def test_blas_is_serial_inside_a_call_and_restored_after():
    script = """
        import threadpoolctl
        from gpucluster.backend.session import session
        from gpucluster.backend import scipy_lapack

        def counts():
            found = threadpoolctl.threadpool_info()
            return {pool["num_threads"] for pool in found if pool["user_api"] == "blas"}

        with session():
            scipy_lapack()  # it brings a BLAS of its own
            assert counts() <= {1}, counts()
        threadpoolctl.threadpool_limits(2)
        with session():
            assert counts() <= {1}, counts()
        print(counts() <= {2})
    """
    assert python(script) == "True"


def test_calls_that_overlap_in_two_threads_give_blas_back():
    script = """
        import threading, numpy, threadpoolctl
        from concurrent.futures import ThreadPoolExecutor
        from gpucluster.backend.session import session

        def counts():
            return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

        def call():
            with session():
                entered.set()
                first_left.wait()
                return counts()

        before, entered, first_left = counts(), threading.Event(), threading.Event()
        with ThreadPoolExecutor(1) as other:
            with session():
                second = other.submit(call)
                entered.wait()
            first_left.set()
            assert second.result() <= {1} and counts() == before
            with threadpoolctl.threadpool_limits(1):  # the other thread has let go of it
                assert counts() <= {1}
    """
    python(script, OPENBLAS_NUM_THREADS="2")


def test_a_blas_with_a_limit_for_each_thread_is_held_on_each(monkeypatch):
    mode = threading.local()
    apple = SimpleNamespace(
        BLASGetThreading=lambda: getattr(mode, "value", 0),
        BLASSetThreading=lambda value: setattr(mode, "value", value),
    )
    monkeypatch.setattr(blas, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(blas, "ctypes", SimpleNamespace(CDLL=lambda _: apple))
    monkeypatch.setattr(blas, "_loaded", functools.cache(blas._loaded.__wrapped__))
    meeting = threading.Barrier(3, timeout=60)
    with session(3):
        assert concurrently(lambda _: (meeting.wait(), mode.value)[1], range(3)) == [1, 1, 1]
        assert mode.value == 1
    assert mode.value == 0


def test_concurrently_keeps_the_order_and_uses_the_threads():
    meeting = threading.Barrier(3, timeout=60)

    def square(x):
        meeting.wait()
        return x * x, thread_count()

    with session(6):
        assert concurrently(square, range(3)) == [(0, 2), (1, 2), (4, 2)]


def test_concurrently_passes_an_error_on():
    with session(3), pytest.raises(ZeroDivisionError):
        concurrently(lambda x: 1 / x, range(-20, 20))


def test_any_number_of_threads_and_of_callers_gives_the_same_bits():
    matrix = random_matrix(50_000, 400_000)
    rows = rows_of(matrix, CPU)

    def sums(threads):
        with session(threads):
            return row_sums(rows)

    with ThreadPoolExecutor(4) as callers:
        first, *others = callers.map(sums, [1, 2, 3, 7] * 4)
    np.testing.assert_allclose(first, matrix.sum(axis=1), rtol=1e-14)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_threads_of_its_own():
    script = """
        call()
        if os.fork() == 0:
            call()
            print(threading.active_count() > 1, flush=True)
            os._exit(0)
        os.wait()
    """
    assert python(THREADED_CALL + script).split() == ["True"] * 3


def test_a_callers_thread_may_outlive_the_main_one():
    script = """
        call()
        threading.Thread(target=lambda: (threading.main_thread().join(), call())).start()
    """
    assert python(THREADED_CALL + script).split() == ["True"] * 2


@pytest.mark.parametrize("kind", [StopIteration, ValueError])
def test_a_callbacks_error_arrives_with_its_context(kind):
    def cancel(*_):
        try:
            1 / 0  # noqa: B018
        except ZeroDivisionError:
            raise kind  # noqa: B904

    with pytest.raises(kind) as caught, session(progress=cancel), session(2):
        report("Working")
    assert isinstance(caught.value.__context__, ZeroDivisionError)


def test_a_call_from_a_callback_stands_alone():
    stages = []

    def watch(stage, _):
        stages.append(stage)
        with pytest.raises(ZeroDivisionError), session(progress=lambda *_: 1 / 0):
            report("Inner")
        with session():
            report("Unwatched")

    with session(progress=watch):
        report("Outer")
    assert stages == ["Outer"]
