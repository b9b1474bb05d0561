"""The helper's end of the shared memory, through the functions of ext/plugin/helper_end.cpp."""

import ctypes
from collections.abc import Sequence

from livestyle.plugin.records import EXIT_OUTDATED, LAYOUT, STAMP, Record, unpacked

_BATCH = 1024


class Link:
    """Raises SystemExit if the plugin is of another version, and once the host has gone."""

    def __init__(self, library_path: str, ticket: str) -> None:
        self._library = library = ctypes.CDLL(library_path)
        library.livestyle_attach.restype = ctypes.c_uint32
        library.livestyle_frame.restype = ctypes.c_int64
        library.livestyle_wait.restype = ctypes.c_bool
        if library.livestyle_attach(ticket.encode()) != STAMP:
            raise SystemExit(EXIT_OUTDATED)
        self._buffer = ctypes.create_string_buffer(_BATCH * LAYOUT.size)

    def frame(self) -> int:
        """Returns the frame at which the host's latest block ends."""
        return int(self._library.livestyle_frame())

    def read(self, frame: int) -> list[Record]:
        """Returns the new records from before that frame."""
        records: list[Record] = []
        while count := self._library.livestyle_read(self._buffer, _BATCH, ctypes.c_int64(frame)):
            records += unpacked(ctypes.string_at(self._buffer, count * LAYOUT.size))
        return records

    def write(self, records: Sequence[Record]) -> None:
        data = b"".join(record.packed() for record in records)
        while data := data[self._library.livestyle_write(data, len(data) // LAYOUT.size) * LAYOUT.size :]:
            self.wait(5)  # for the host's next block, which makes room

    def wait(self, milliseconds: int) -> None:
        if not self._library.livestyle_wait(milliseconds):
            raise SystemExit
