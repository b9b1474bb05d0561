"""Model files: an ordinary .npz of plain number arrays, with a format version and no pickle."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.files.atomic import write_whole
from livestyle.files.config.settings import quoted, read_limited
from livestyle.models.arrays import Arrays, checked

FORMAT = 2
MAX_FILE_BYTES = 64 * 2**20
MAX_EXPANDED_BYTES = 128 * 2**20  # a model with every cell of every sub-style filled takes under half
MAX_TABLES = 10_000

_REMEDY = "copy the file afresh, or train the style again"
# What zipfile raises on damaged bytes.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError, ValueError)
# The header that `np.save` gives an array of numbers. NumPy's own reader evaluates it as a Python
# literal, which a damaged one can crash, and then allocates whatever shape it claims.
_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<>|](?:b1|[iu][1248]|f[248]))', 'fortran_order': (True|False), "
    rb"'shape': \(([\d, ]{0,100})\), \} *\n",
    re.DOTALL,
)


def archive_bytes(arrays: Arrays) -> bytes:
    """Return a model file's bytes. Equal arrays give equal bytes, since no time or system is recorded."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in sorted({**arrays, "format": np.array(FORMAT, np.int32)}.items()):
            table = io.BytesIO()
            np.save(table, np.asarray(array, order="C"), allow_pickle=False)
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.create_system = 3
            archive.writestr(entry, table.getvalue(), zipfile.ZIP_DEFLATED)
    return content.getvalue()


def save_arrays(path: Path, arrays: Arrays) -> None:
    write_whole(path, archive_bytes(arrays), durable=True)


def load_arrays(path: Path) -> Arrays:
    """Return a model file's arrays, each unpacked when it is asked for.

    The file is read whole now, so replacing it later cannot change them.
    """
    content = read_limited(path, MAX_FILE_BYTES)
    try:
        return _Archive(content)
    except LivestyleError as error:
        raise LivestyleError(f"{path}: {error}") from None


class _Archive(Mapping[str, NDArray[Any]]):
    def __init__(self, content: bytes) -> None:
        self._content = content
        # Counted in the bytes, because zipfile takes seconds to list a million entries.
        if content.count(b"PK\x01\x02") > MAX_TABLES:
            raise LivestyleError(f"the model has more than the limit of {MAX_TABLES:,} tables")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _DAMAGE:
            raise LivestyleError(f"this is not a model file, or it is cut short; {_REMEDY}") from None
        self._entries = {entry.filename.removesuffix(".npy"): entry for entry in self._zip.infolist()}
        if sum(entry.file_size for entry in self._entries.values()) > MAX_EXPANDED_BYTES:
            raise LivestyleError(
                f"the model unpacks to more than the limit of {MAX_EXPANDED_BYTES >> 20} MiB"
            )
        if "format" not in self:
            raise LivestyleError(f"this is not a livestyle model file; {_REMEDY}")
        if (found := int(checked(self, "format", np.int64, (), 1, 2**31))) > FORMAT:
            raise LivestyleError(
                f"model format {found} is newer than this livestyle can read; upgrade livestyle"
            )
        del self._entries["format"]

    def __reduce__(self) -> tuple[type["_Archive"], tuple[bytes]]:
        return _Archive, (self._content,)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._entries[name]
        try:
            return self._unpack(entry)
        except _DAMAGE:
            raise LivestyleError(f"the model's table {quoted(name)} is damaged; {_REMEDY}") from None

    def _unpack(self, entry: zipfile.ZipInfo) -> NDArray[Any]:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError  # the others do not stop at the stated size
        with self._zip.open(entry) as file:
            content = file.read(entry.file_size + 1)
        header = _HEADER.match(content)
        if not header:
            raise ValueError
        values = np.frombuffer(content, header[1].decode(), offset=header.end())
        shape = [int(size) for size in re.findall(rb"\d+", header[3])]
        return values.reshape(shape, order="F" if header[2] == b"True" else "C")
