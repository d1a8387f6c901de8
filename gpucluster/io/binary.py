"""SciPy's .npz, and Parquet."""

import io
from typing import Any

import pyarrow as pa

from ..backend import thread_count
from ..errors import InputError
from ..graph.foreign import from_arrow
from ..graph.limits import require_room
from ..graph.matrices import from_sparse, square_size
from .reading import Reading, Request

PARQUET_START = b"PAR1\x15"


def read_npz(data: bytes | str, request: Request) -> Reading:
    """From the file's content, or its path."""
    import scipy.sparse

    try:
        matrix: Any = scipy.sparse.load_npz(data if isinstance(data, str) else io.BytesIO(data))
        if matrix.format == "bsr":  # converting it would trust its indices
            matrix.check_format(full_check=True)
    except MemoryError:
        raise
    except Exception as error:  # zipfile, NumPy and SciPy each raise errors of their own
        raise InputError(
            f"It is damaged, or scipy.sparse.save_npz did not write it ({error})."
        ) from error
    square_size(matrix.shape)
    graph = from_sparse(
        matrix if matrix.format in ("csr", "csc") else matrix.tocoo(), request.rules, copy=False
    )
    return Reading(graph, {"weights": "the values"})


def parquet_table(data: bytes) -> Any:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        require_room(0, file.metadata.num_rows)
        table = file.read(use_threads=thread_count() > 1)
        table.validate(full=True)
        return table
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"It is not valid Parquet, or it is cut short ({error}).") from error


def read_parquet(data: bytes, request: Request) -> Reading:
    graph, used = from_arrow(parquet_table(data), request.columns, request.rules)
    return Reading(
        graph, {"columns": used[:2], "weights": f"column {used[2]}" if used[2:] else None}
    )
