"""Written music, as the readers of ABC, MusicXML and kern give it. Times are in quarter notes, as written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from livestyle.errors import LivestyleError
from livestyle.files.formats.chord_symbols import ChordSymbol
from livestyle.files.formats.dynamics import Dynamic
from livestyle.files.formats.form import Sign
from livestyle.files.formats.measures import Measure

_MOST_REMARKS = 12


class WrittenNote(NamedTuple):
    onset: float
    end: float
    pitch: int
    tied: bool  # to the next note of its pitch, whichever a repeat makes that
    velocity: int = 0  # if the note has its own


@dataclass
class Staff:
    name: str = ""
    drums: bool = False
    program: int | None = None
    notes: list[WrittenNote] = field(default_factory=list)
    keys: list[tuple[float, bytes]] = field(default_factory=list)  # key signature events
    dynamics: list[tuple[float, Dynamic]] = field(default_factory=list)
    words: list[tuple[float, int, str]] = field(default_factory=list)  # with the verse of each syllable
    chords: list[tuple[float, ChordSymbol]] = field(default_factory=list)

    def add_note(self, pitch: int, onset: float, end: float, *, tied: bool, velocity: int = 0) -> None:
        if not 0 <= pitch <= 127:
            raise LivestyleError("has a note outside MIDI's range")
        if end > onset:
            self.notes.append(WrittenNote(onset, end, pitch, tied, velocity))


@dataclass
class Piece:
    name: str
    staves: list[Staff] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    tempos: list[tuple[float, bytes]] = field(default_factory=list)  # tempo events
    signs: list[Sign] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)  # the order in which labelled parts are played, if given
    has_ornaments: bool = False  # or grace notes
    remarks: list[str] = field(default_factory=list)

    def tell(self, remark: str) -> None:
        """Note something that was not understood and may change the notes. Each is said once."""
        if remark not in self.remarks and len(self.remarks) < _MOST_REMARKS:
            self.remarks.append(remark)
