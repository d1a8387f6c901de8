"""Writes tables of vertices and edges, as CSV, TSV or Parquet."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from .atomic import Destination, replacing
from .source import suffix_of
from .values import as_text_cell, text_buffers

ROWS_AT_ONCE = 2**18
"""Rows turned into text in one go. It bounds the memory, and the wait for Ctrl-C."""
PARQUET = (".parquet", ".pq")
DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
METIS_PARTITION = re.compile(r"\.part\.\d+(\.(gz|gzip|bz2|xz|zst|zip))?$", re.IGNORECASE)
_COMPRESSIONS: dict[str, Any] = {
    ".gz": "gz",
    ".gzip": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}


def write_labels(path: Destination, names: np.ndarray, labels: Mapping[str, np.ndarray]) -> None:
    """Write a table of vertex and labels or, to a name like mesh.part.8, the labels alone."""
    if METIS_PARTITION.search(str(path)):
        with packed(path) as file:
            write_rows(file, list(map(as_arrow, labels.values())), " ")
    else:
        write_table(path, {"vertex": names, **labels})


def write_table(path: Destination, columns: Mapping[str, np.ndarray]) -> None:
    """Write columns of numbers or names, whole or not at all. The name's ending sets the format."""
    suffix = suffix_of(str(path))
    with packed(path) as file:
        if suffix in PARQUET:
            write_parquet(file, columns)
        else:
            delimiter = DELIMITERS.get(suffix, ",")
            file.write(delimiter.join(columns).encode() + b"\n")
            write_rows(file, [as_cells(column) for column in columns.values()], delimiter)


@contextmanager
def packed(path: Destination) -> Iterator[Any]:
    """Like :func:`replacing`, compressed if the name ends in .gz, .bz2, .xz, .zst or .zip."""
    name = PurePath(path)
    with replacing(path) as file:
        if (suffix := name.suffix.lower()) == ".zip":
            with (
                zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
                archive.open(name.stem, "w", force_zip64=True) as member,
            ):
                yield member
        elif kind := _COMPRESSIONS.get(suffix):
            level = {"gz": 3, "xz": 1}.get(kind)
            with xopen(file, "wb", compresslevel=level, threads=0, format=kind) as stream:
                yield stream
        else:
            yield file


def write_parquet(file: IO[bytes], columns: Mapping[str, Any]) -> None:
    import pyarrow.parquet

    table = pa.table({name: as_arrow(column) for name, column in columns.items()})
    with pyarrow.parquet.ParquetWriter(file, table.schema) as writer:
        for batch in table.to_batches(4 * ROWS_AT_ONCE):
            writer.write_batch(batch)


def as_arrow(column: Any) -> Any:
    """A column for Arrow. Names that are neither text nor 64-bit numbers become their text."""
    if isinstance(column, pa.Array):
        return column
    if column.dtype.kind in "iuf":  # pa.array would import pandas
        values = pa.py_buffer(np.ascontiguousarray(column))
        return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, values])
    names = column.tolist()
    if names and all(isinstance(name, int) and 0 <= name < 2**64 for name in names):
        return as_arrow(np.array(names, np.uint64))
    return pa.array(list(map(str, names)), pa.large_string())


def as_cells(column: np.ndarray) -> Any:
    """A column for :func:`write_rows`: text is quoted where it must be, and kept from running."""
    cells = as_arrow(column)
    if not pa.types.is_large_string(cells.type):
        return cells
    special = pc.match_substring_regex(cells, r"""^$|^['=+\-@#%{]|[\s",;|]""")
    quoted = [_quoted(as_text_cell(name)) for name in cells.filter(special).to_pylist()]
    return pc.replace_with_mask(cells, special, pa.array(quoted, cells.type))


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def write_rows(file: IO[bytes], columns: list[Any], delimiter: str) -> None:
    """A line for each row of these Arrow arrays. Floats keep every digit."""
    import pyarrow.csv

    plain = not any(pa.types.is_large_string(column.type) for column in columns)
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
    for start in range(0, len(columns[0]), ROWS_AT_ONCE):
        parts = [column[start : start + ROWS_AT_ONCE] for column in columns]
        if plain:
            sink = pa.BufferOutputStream()
            batch = pa.RecordBatch.from_arrays(parts, [str(k) for k in range(len(parts))])
            pyarrow.csv.write_csv(batch, sink, options)
            file.write(sink.getvalue())
        else:  # Arrow's writer quotes all text or none
            lines = pc.binary_join_element_wise(*(p.cast(pa.string()) for p in parts), delimiter)
            write_lines(file, lines)


def write_lines(file: IO[bytes], lines: Any) -> None:
    file.write(text_buffers(pc.binary_join_element_wise(lines, "", "\n"))[1].data)
