"""How large a music file may be. Each limit is far above any real piece, and is checked before the work."""

import math
from pathlib import Path

from livestyle.errors import LivestyleError

MAX_FILE_BYTES = 32 * 2**20
MAX_TEXT_BYTES, MAX_LINES = 8 * 2**20, 500_000  # of ABC or kern
MAX_UNPACKED_BYTES = 64 * 2**20  # of the score inside an .mxl archive
MAX_NOTES = 1_000_000
MAX_WRITTEN_NOTES = 500_000  # in a file of ABC, MusicXML or kern, with its rests
MAX_PIECE_NOTES = 200_000  # in one piece of these, as it is played
MAX_MARKS = 200_000  # syllables, chord symbols, dynamics and other signs
MAX_STAVES = 256
MAX_XML_ELEMENTS, MAX_MEASURE_BYTES = 2_000_000, 4 * 2**20
MAX_TUNES, MAX_TUNE_CHARACTERS = 20_000, 1_000_000  # in ABC
MAX_EVENTS = 4 * MAX_NOTES
MAX_BARS = 200_000
MAX_INSTRUMENTS = 1_000
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


class LimitError(LivestyleError):
    """The whole file is refused, even if some of its tunes could be read."""


def check_limit(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise LimitError(f"has more than {limit:,} {things}, which is the limit")


class Allowance:
    """What one file has used so far. All its tunes and voices count together, each before it is built."""

    def __init__(self) -> None:
        self._bars, self._notes, self._marks = 0.0, 0, 0

    def use(self, *, bars: float = 0, notes: int = 0, marks: int = 0) -> None:
        self._bars, self._notes, self._marks = self._bars + bars, self._notes + notes, self._marks + marks
        check_limit(self._bars, MAX_BARS, "bars in all")
        check_limit(self._notes, MAX_NOTES, "notes in all")
        check_limit(self._marks, MAX_MARKS, "words and signs")


def read_limited(path: Path) -> bytes:
    """Return a file's bytes. The caller names the file in any error."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise LivestyleError(error.strerror) from error
    check_limit(len(data), MAX_FILE_BYTES, "bytes")
    if not data:
        raise LivestyleError("is empty")
    return data


def as_text(data: bytes) -> str:
    """Return a file's text, with plain line ends. The encodings are those that editors save notation in."""
    from charset_normalizer import from_bytes

    # Notation is mostly punctuation, so how like prose it looks is no guide. With a sample of one byte,
    # the first encoding that fits the whole file is taken, and that is UTF-8 whenever it can be.
    text = str(from_bytes(data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf).best())
    return text.replace("\r\n", "\n").replace("\r", "\n")
