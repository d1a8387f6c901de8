"""From a path, a stream or standard input to bytes, unpacked, and from bytes to UTF-8."""

import io
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import PurePath
from typing import IO, Any, NamedTuple, TypeAlias

from ..backend import report
from ..errors import GpuclusterError, InputError
from ..graph.limits import require_memory

Source: TypeAlias = str | os.PathLike[str] | IO[Any]
"""A path, ``"-"`` for standard input, or an open file."""

UNPACKED_BYTES = 2**24
"""Bytes unpacked between two looks at the limits, and at Ctrl-C."""
MAX_LINE = 2**28
MAX_LAYERS = 3
PACKED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip")
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
ENCODINGS += ["utf-32-be", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]
"""What a file may be taken for. Each further code page takes some Western files for its own."""
WESTERN_LEAD = 0.02
"""Added to chardet's confidence in cp1252. A list of ids with a few accents gives it next to no
evidence, and it then takes José for Cyrillic as often as not."""

_COMPRESSIONS = {"gzip": "gzip", "bz2": "bzip2", "lzma": "xz", "zstd": "zstd"}


class Loaded(NamedTuple):
    data: bytes
    suffix: str
    """The file's ending in lower case, behind any for compression."""
    compression: str | None


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if not hasattr(source, "read"):
        raise InputError(f"Give a path or an open file, not a {type(source).__name__}.")
    return str(getattr(source, "name", "the stream"))


def suffix_of(name: str) -> str:
    path = PurePath(name.lower())
    while path.suffix in PACKED_SUFFIXES:
        path = PurePath(path.stem)
    return path.suffix


def npz_path(source: Source) -> str | None:
    """The path of a .npz file on disk, whose arrays can be read without a copy of the file."""
    if source == "-" or not isinstance(source, str | os.PathLike):
        return None
    path = os.path.expanduser(source)
    if not (path.lower().endswith(".npz") and os.path.isfile(path)):
        return None
    require_memory(2 * os.path.getsize(path), "Reading this file")
    with (
        suppress(OSError, ValueError, RuntimeError, zipfile.error),
        zipfile.ZipFile(path) as archive,
    ):  # load() names any damage
        return path if _holds_arrays(archive) else None
    return None


def _holds_arrays(archive: zipfile.ZipFile) -> bool:
    return any(member.endswith(".npy") for member in archive.namelist())


def load(source: Source) -> Loaded:
    """A file's content. Compression is known by its first bytes, whatever the file is called."""
    from xopen import xopen

    name, layers = name_of(source), list[str]()
    try:
        data = _read(source)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read it: {getattr(error, 'strerror', None) or error}.") from error
    for _ in range(MAX_LAYERS):
        file, kind = io.BytesIO(data), "zip"
        try:
            if data.startswith(b"PK\x03\x04"):
                archive = zipfile.ZipFile(file)
                if _holds_arrays(archive):
                    return Loaded(data, ".npz", " + ".join(layers) or None)
                name = _only_member(archive)
                stream: Any = archive.open(name)
            elif (stream := xopen(file, "rb", threads=0)) is file:
                break
            else:
                reader = repr(type(getattr(stream, "raw", stream)))
                kind = next(kind for module, kind in _COMPRESSIONS.items() if module in reader)
            with stream:
                data = _drain(stream)
        except (GpuclusterError, MemoryError):
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(
                f"The {kind} data is cut short or damaged ({error}). Copy or download it again."
            ) from error
        layers.append(kind)
    return Loaded(data, suffix_of(name), " + ".join(layers) or None)


def _read(source: Source) -> bytes:
    if source == "-":
        return _drain(sys.stdin.buffer)
    if not isinstance(source, str | os.PathLike):
        return _drain(source)
    with open(os.path.expanduser(source), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        require_memory(2 * size, "Reading this file")
        return file.read() if size else _drain(file)  # a pipe has no size


def _drain(stream: IO[Any]) -> bytes:
    whole, unbroken = io.BytesIO(), 0
    while piece := stream.read(UNPACKED_BYTES):
        piece = piece.encode() if isinstance(piece, str) else piece
        unbroken = 0 if b"\n" in piece or b"\r" in piece else unbroken + len(piece)
        if unbroken > MAX_LINE:
            raise InputError(f"A line is longer than the limit of {MAX_LINE:,} bytes.")
        whole.write(piece)
        require_memory(2 * whole.tell(), "Reading this file")
        report("Unpacking")
    return whole.getvalue()


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError("This is a spreadsheet or a document. Save it as CSV.")
    aside = (".", "readme", "license", "licence")
    names = [name for name in names if not PurePath(name).name.lower().startswith(aside)]
    if len(names) != 1:
        listed = ", ".join(names[:5]) or "none"
        raise InputError(f"The zip archive must hold one data file, but has: {listed}. Unpack it.")
    return names[0]


def as_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """Text as UTF-8 with plain line ends, and the encoding that it had."""
    if encoding is None and data.isascii() and b"\0" not in data:
        encoding = "ascii"  # there is nothing to convert
    elif data[257:262] == b"ustar":
        raise InputError("This is a tar archive. Unpack it, and give the graph's own file.")
    else:
        encoding = encoding or _encoding_of(data)
        try:
            data = data.decode(encoding).replace("\ufeff", "").encode()
        except (LookupError, UnicodeError) as error:
            raise _not_text(encoding, error) from error
        if b"\0" in data:
            raise _not_text(encoding, "it holds null bytes")
    if b"\r" in data:
        # Python's csv module on Windows ends lines with two carriage returns.
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removesuffix(b"\x1a"), encoding


def _encoding_of(data: bytes) -> str:
    """chardet's best guess among ``ENCODINGS``, from the whole file."""
    from chardet import detect_all

    options: Any = {"include_encodings": ENCODINGS, "compat_names": False, "max_bytes": len(data)}
    guesses = detect_all(data, ignore_threshold=True, **options)
    best = max(guesses, key=lambda g: g["confidence"] + WESTERN_LEAD * (g["encoding"] == "cp1252"))
    return best["encoding"] or "utf-8"


def _not_text(encoding: str, cause: object) -> InputError:
    return InputError(
        f"This is not text in {encoding} ({cause}), nor a .npz or Parquet file. "
        "If it is text, name its encoding with --encoding."
    )
