"""What the real CuPy hands to the driver when the backend launches a kernel."""

import pytest

from gpucluster.backend import block_kernel
from tests.backend.processes import python


@block_kernel
def scale(i, c, flag, share, key, count, weights, block):
    if flag and key > 0:
        block[i, c] = block[i, c] * weights[i] * share * count


def test_the_driver_gets_each_address_shape_stride_and_scalar():
    pytest.importorskip("cupy")
    script = """
        from tests.emulator import driverless
        import os, struct, cupy, numpy as np
        from tests.backend.test_launches import scale

        whole, one = cupy.empty((300, 8), np.float32), cupy.empty(1)
        weights, block = cupy.broadcast_to(one, (100,)), whole[5:205:2, 4:]
        words = [400, 4, 1, 0x3F000000, 2**63, 2**64 - 7]  # 0.5 as a float32, and -7
        words += [one.data.ptr, 100, 0, whole.data.ptr + 5 * 32 + 16, 100, 4, 64, 4]
        driverless.parameter_size = 8 * len(words)
        for _ in range(2):
            scale(100, True, np.float32(0.5), np.uint64(2**63), -7, weights, block)
        assert driverless.LAUNCHES == [(4, 128, struct.pack(f"{len(words)}Q", *words))] * 2
        os._exit(0)
    """
    python(script, CUPY_CACHE_IN_MEMORY="1")
