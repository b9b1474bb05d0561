"""One part of a MusicXML score, read measure by measure."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.chord_symbols import ChordSymbol, parse_chord_symbol
from livestyle.files.formats.dynamics import Dynamic
from livestyle.files.formats.form import Kind, Sign, ending_passes
from livestyle.files.formats.limits import MAX_STAVES, Allowance, check_limit
from livestyle.files.formats.measures import stated_meter
from livestyle.files.formats.musicxml import directions
from livestyle.files.formats.musicxml.document import number
from livestyle.files.formats.musicxml.harmony import harmony_text
from livestyle.files.formats.staves import Piece
from livestyle.music.meter import Meter

_STEPS = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
_ACCIDENTALS = {"sharp": 1, "flat": -1, "double-sharp": 2, "flat-flat": -2}  # for a file that omits <alter>
_SNARE = 38
_END = math.inf  # of a measure, whose length is known only when all parts have been read


class Head(NamedTuple):
    """One note, timed in quarters from the start of its measure."""

    staff: int
    onset: float
    end: float
    pitch: int
    is_unpitched: bool
    tied: bool
    velocity: int


class Syllable(NamedTuple):
    verse: int
    text: str


Mark = Sign | ChordSymbol | Syllable | Dynamic | bytes  # the last is a tempo or a key signature


@dataclass(slots=True)
class PartMeasure:
    meter: Meter | None
    quarters: float = 0.0
    heads: list[Head] = field(default_factory=list)
    marks: list[tuple[float, int, Mark]] = field(default_factory=list)  # each with its time and its staff
    opens: bool = False  # it starts with a repeat sign or a double bar
    closes: bool = False  # it ends with one
    ending: bool = False


@dataclass
class Part:
    piece: Piece
    allowance: Allowance
    name: str = ""
    program: int | None = None
    clefs: set[str] = field(default_factory=set)
    drum_pitches: dict[str, int] = field(default_factory=dict)  # by the id of each instrument
    measures: list[PartMeasure] = field(default_factory=list)
    _meter: Meter | None = None
    _quarter_divisions: float = 1.0
    _semitones: dict[int, int] = field(default_factory=lambda: defaultdict(int))  # by staff; 0 is for all
    _copied: int = 0  # how many measures back a % sign points, while one is in force
    _now: float = 0.0  # in quarters from the start of the measure, as is the onset of the latest note
    _onset: float = 0.0

    def describe(self, entry: Element) -> None:
        """Take the name and the sounds from this part's entry in the part list."""
        self.name = " ".join(entry.findtext("part-name", "")[:200].split())
        if program := round(number(entry.findtext("midi-instrument/midi-program"))):
            self.program = program - 1
        for sound in entry.findall("midi-instrument"):
            if pitch := round(number(sound.findtext("midi-unpitched"))):
                self.drum_pitches[sound.get("id", "")] = pitch - 1

    def read(self, music: Element, label: str) -> None:
        """Add a measure. `label` is its number, as the score prints it."""
        self.allowance.use(bars=1)
        self.measures.append(measure := PartMeasure(self._meter))
        self._now = self._onset = 0.0
        for element in music:
            if element.tag == "note":
                self._note(element, measure)
            elif element.tag in ("backup", "forward"):
                quarters = self._quarters(element, "duration")
                self._now = max(self._now + (quarters if element.tag == "forward" else -quarters), 0.0)
            elif element.tag == "attributes":
                self._attributes(element, measure)
            elif element.tag in ("direction", "sound"):
                offset = element.find("offset")
                # Unless it says otherwise, an offset moves only the print.
                shift = (
                    self._quarters(element, "offset")
                    if offset is not None and offset.get("sound") == "yes"
                    else 0
                )
                for mark in directions.marks(element, self.piece.tell):
                    self._mark(mark, self._now + shift, _staff(element))
            elif element.tag == "harmony":
                self._harmony(element)
            elif element.tag == "barline":
                self._bar_line(element, measure)
            measure.quarters = max(measure.quarters, self._now)
        if not measure.heads and 0 < self._copied < len(self.measures):
            original = self.measures[-1 - self._copied]
            self.allowance.use(notes=len(original.heads))
            measure.heads, measure.quarters = original.heads, original.quarters
        if label == "1" and len(self.measures) > 2 and self.measures[-2].closes:
            self._mark(Sign(0, Kind.MOVEMENT), 0.0)

    def _quarters(self, element: Element, tag: str) -> float:
        return number(element.findtext(tag)) / self._quarter_divisions

    def _mark(self, mark: Mark, quarters: float, staff: int = 1) -> None:
        self.allowance.use(marks=1)
        self.measures[-1].marks.append((max(quarters, 0.0), staff, mark))

    def _transposition(self, staff: int) -> int:
        return self._semitones.get(staff, self._semitones[0])

    def _note(self, note: Element, measure: PartMeasure) -> None:
        children = {child.tag: child for child in reversed(note)}
        staff = _staff(note)
        if "notations" in children:
            for mark in directions.note_marks(note, self.piece):
                self._mark(mark, self._onset if "chord" in children else self._now, staff)
        if "grace" in children:
            self.piece.has_ornaments = True
            return
        quarters = max(self._quarters(note, "duration"), 0.0)
        if "duration" not in children:
            self.piece.tell(f"a note in bar {len(self.measures)} has no duration, and is left out")
        if "chord" not in children:
            self._onset, self._now = self._now, self._now + quarters
        if "rest" in children or "cue" in children:  # cues are another player's notes
            return
        if note.findtext("notehead") == "slash":
            self.piece.tell("its rhythm slashes are left out")
            return
        for place, lyric in enumerate(note.findall("lyric") if "lyric" in children else (), 1):
            if text := " ".join(part.text or "" for part in lyric.findall("text")):
                verse = re.search(r"\d{1,3}$", lyric.get("number", ""))
                space = "" if lyric.findtext("syllabic") in ("begin", "middle") else " "
                self._mark(Syllable(int(verse[0]) if verse else place, text + space), self._onset, staff)
        if "pitch" in children:
            pitch = self._pitch(children["pitch"], note.findtext("accidental", "")) + self._transposition(
                staff
            )
        else:
            sound = children["instrument"].get("id", "") if "instrument" in children else None
            pitch = self.drum_pitches.get(
                next(iter(self.drum_pitches), "") if sound is None else sound, _SNARE
            )
        ties = note.findall("tie") + (note.findall("notations/tied") if "notations" in children else [])
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        velocity = directions.velocity(note.get("dynamics")) if "dynamics" in note.attrib else 0
        end = self._onset + quarters
        measure.heads.append(Head(staff, self._onset, end, pitch, "pitch" not in children, tied, velocity))

    def _pitch(self, pitch: Element, accidental: str) -> int:
        step = pitch.findtext("step", "").strip().upper()
        alter = number(pitch.findtext("alter"), _ACCIDENTALS.get(accidental, 0))
        if step not in _STEPS:
            raise LivestyleError(f"has a note called {step[:20]!r}, in bar {len(self.measures)}")
        if alter % 1:
            self.piece.tell("its microtones are played as semitones")
        return 12 * (round(number(pitch.findtext("octave"), 4)) + 1) + _STEPS[step] + round(alter)

    def _attributes(self, attributes: Element, measure: PartMeasure) -> None:
        self._quarter_divisions = number(attributes.findtext("divisions"), self._quarter_divisions)
        if self._quarter_divisions < 1e-3:
            raise LivestyleError(f"gives a quarter note no length, in bar {len(self.measures)}")
        for shift in attributes.findall("transpose"):
            semitones = number(shift.findtext("chromatic")) + 12 * number(shift.findtext("octave-change"))
            self._semitones[round(number(shift.get("number")))] = round(semitones)
            if shift.find("double") is not None:
                self.piece.tell("a part that is to be doubled at the octave is played once")
        if (time := attributes.find("time")) is not None:
            self._meter = self._time(time)
            measure.meter = measure.meter if self._now else self._meter
        if (key := attributes.find("key")) is not None:
            sharps, minor = round(number(key.findtext("fifths"))), key.findtext("mode") == "minor"
            self._mark(midi.key_message(sharps, minor, self._transposition(1)), self._now)
        self.clefs.update(sign.text or "" for sign in attributes.findall("clef/sign"))
        if (sign := attributes.find("measure-style/measure-repeat")) is not None:
            self._copied = round(number(sign.text, 1)) if sign.get("type") == "start" else 0

    def _time(self, time: Element) -> Meter | None:
        """Return the meter of a <time> element, which may be a sum such as 3+2/8 or 2/4 + 3/8."""
        beats = [sum(map(number, (each.text or "").split("+"))) for each in time.findall("beats")]
        units = [number(each.text) for each in time.findall("beat-type")]
        if not beats or len(beats) != len(units) or min(units) < 1:
            return None
        check_limit(max(beats), 128, "beats in a bar")
        numerator = round(sum(count * max(units) / unit for count, unit in zip(beats, units, strict=True)))
        if not (meter := stated_meter(numerator, round(max(units)))):
            self.piece.tell(f"its bars of {numerator}/{max(units):g} are read as having no meter")
        return meter

    def _harmony(self, harmony: Element) -> None:
        if not (text := harmony_text(harmony)):
            return
        if chord := parse_chord_symbol(text[:60], self._transposition(_staff(harmony)) % 12):
            self._mark(chord, self._now + self._quarters(harmony, "offset"))
        else:
            self.piece.tell(f"the chord symbol {text[:20]!r} is not understood, and is not played")

    def _bar_line(self, line: Element, measure: PartMeasure) -> None:
        location, style = line.get("location", "right"), line.findtext("bar-style", "regular")
        repeat, ending = line.find("repeat"), line.find("ending")
        here = 0.0 if location == "left" else _END if location == "right" else self._now
        if repeat is not None or style not in ("regular", "none"):
            measure.opens |= location == "left"
            measure.closes |= location == "right"
        if repeat is not None and location == "middle":
            self.piece.tell(f"the repeat sign inside bar {len(self.measures)} is taken at a bar line")
        if repeat is not None and repeat.get("direction") == "forward":
            self._mark(Sign(0, Kind.REPEAT_START), here if "location" in line.attrib else self._now)
        elif repeat is not None:
            self._mark(Sign(0, Kind.REPEAT_END, (round(number(repeat.get("times"), 2)),)), here)
        elif style == "light-heavy":
            self._mark(Sign(0, Kind.SECTION), here)
        if ending is not None and ending.get("type") != "start":
            self._mark(Sign(0, Kind.ENDING_STOP), here)
        elif ending is not None and (passes := ending_passes(ending.get("number") or ending.text or "")):
            measure.ending = True
            self._mark(Sign(0, Kind.ENDING, passes), 0.0)
        elif ending is not None:
            self.piece.tell(f"the ending at bar {len(self.measures)} has no number, so it is always played")
        for tag, kind in (("segno", Kind.SEGNO), ("coda", Kind.CODA)):
            if line.find(tag) is not None or tag in line.attrib:
                self._mark(Sign(0, kind), here)


def _staff(element: Element) -> int:
    staff = round(number(element.findtext("staff"), 1))
    check_limit(staff, MAX_STAVES, "staves")
    return max(staff, 1)
