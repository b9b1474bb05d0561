"""The records that cross the shared memory. ext/plugin/shared.h says what each kind means."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

from livestyle.plugin.parameters import PARAMETERS

_PROTOCOL = 1  # raise it when a record's layout or meaning changes
STAMP = zlib.crc32(repr((_PROTOCOL, PARAMETERS)).encode())
EXIT_OUTDATED = 3
ROLLING, OF_OUTPUT = 1, 2

_VALUES = 8
LAYOUT = struct.Struct(f"=qII{_VALUES}d")


class Kind(IntEnum):
    BEGIN = 0
    MIDI = 1
    PARAMETER = 2
    POSITION = 3
    PACE = 4
    OPEN = 5
    CUT = 6
    COVERED = 7
    STATUS = 8


class Record(NamedTuple):
    frame: int
    kind: int
    word: int = 0
    values: tuple[float, ...] = ()

    def packed(self) -> bytes:
        return LAYOUT.pack(
            self.frame, self.kind, self.word, *self.values, *[0] * (_VALUES - len(self.values))
        )


def unpacked(data: bytes) -> list[Record]:
    return [Record(row[0], row[1], row[2], row[3:]) for row in LAYOUT.iter_unpack(data)]
