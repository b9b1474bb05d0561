"""One voice of an ABC tune, read symbol by symbol."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from livestyle.files.formats import midi
from livestyle.files.formats.abc import fields
from livestyle.files.formats.abc.pitches import Pitches
from livestyle.files.formats.abc.tokens import NOTE, OLD_CHORD, SYMBOLS, TOKEN, UNSOUNDED, units
from livestyle.files.formats.chord_symbols import ChordSymbol, parse_chord_symbol
from livestyle.files.formats.dynamics import HAIRPIN_END, LOUDER, SOFTER, Dynamic, dynamic_in_words
from livestyle.files.formats.form import CLOSING, Kind, Sign, ending_passes, sign_in_words
from livestyle.files.formats.limits import MAX_PIECE_NOTES, Allowance, check_limit
from livestyle.files.formats.measures import Measure
from livestyle.files.formats.staves import Piece, Staff
from livestyle.music.meter import Meter

Line = tuple[str, str]  # a field's letter and its value; or "" and music
_Mark = Sign | ChordSymbol | Dynamic | bytes  # the last is a tempo or a key signature

# In words and symbol lines, the signs pass over a note, or over the rest of a bar.
_SYLLABLE = re.compile(r"(?:\\-|[^-_*|\s\\])+-?|[-_*|]")
_ALIGNED_SYMBOL = re.compile(r'"[^"]*"|![^!]*!|[^\s|]+|\|')
_DYNAMICS = {"<(": LOUDER, "crescendo(": LOUDER, ">(": SOFTER, "diminuendo(": SOFTER}
_DYNAMICS |= dict.fromkeys(("<)", "crescendo)", ">)", "diminuendo)"), HAIRPIN_END)
_DYNAMICS |= dict.fromkeys((">", "^", "emphasis", "marcato"), "accent")
_ORNAMENT = re.compile("trill|mordent|roll|turn|slide|trem|arpeggio|^/+$")
_UNFOLLOWED = re.compile(r"abc-include|transpose|MIDI[ =]+(?:drumon|droneon|drummap|pitchbend|makechord)")


@dataclass(slots=True)
class _Sound:
    """A note, a chord or a rest."""

    pitches: dict[tuple[str, int], int]  # by letter and octave
    quarters: float
    bar: int  # its measure's number
    ties: set[int]  # the pitches that go on into the next sound
    stretch: float = 1.0  # by a tuplet or a broken rhythm


@dataclass
class Voice:
    """Marks are kept by the index of the next sound, since a broken rhythm moves a note after it is read."""

    piece: Piece
    allowance: Allowance
    staff: Staff = field(default_factory=Staff)
    pitches: Pitches = field(default_factory=Pitches)
    symbols: dict[str, str] = field(default_factory=SYMBOLS.copy)
    meter: Meter | None = None
    unit_quarters: float = 0.0  # until the header is over
    sounds: list[_Sound] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    marks: list[tuple[int, _Mark]] = field(default_factory=list)
    closing: list[Sign] = field(default_factory=list)  # signs that wait to see if they stand on a note
    words: list[tuple[int, int, str]] = field(default_factory=list)
    sung: range = range(0)  # the sounds that the latest words or symbols go with
    verse: int = 0
    bar_start: int = 0  # the index of this measure's first sound
    tuplets: list[tuple[float, int]] = field(default_factory=list)  # each one's stretch, and where it ends
    broken: str = ""
    opens: bool = False
    ending: bool = False
    overlay: str = ""  # what ends the overlay that is being passed over
    in_long_overlay: bool = False

    def read(self, lines: list[Line]) -> None:
        for tag, value in lines:
            if tag:
                self._field(tag, value)
            else:
                self._music(OLD_CHORD.sub(r"[\1]", value))
                self._place_closing()

    def finish(self) -> tuple[Staff, list[Measure], list[Sign]]:
        self._bar_line("|")
        staff, onsets, signs = self.staff, [0.0], []
        staff.name = staff.name or self.piece.name
        for sound in self.sounds:
            onsets.append(onsets[-1] + sound.quarters * sound.stretch)
            for pitch in sound.pitches.values():
                staff.add_note(pitch, onsets[-2], onsets[-1], tied=pitch in sound.ties)
        staff.words = [(onsets[index], verse, text) for index, verse, text in self.words]
        for index, mark in self.marks:
            if isinstance(mark, Sign):
                signs.append(mark._replace(quarters=onsets[index]))
            elif isinstance(mark, ChordSymbol):
                staff.chords.append((onsets[index], mark))
            elif isinstance(mark, bytes):
                (self.piece.tempos if mark[:2] == midi.TEMPO else staff.keys).append((onsets[index], mark))
            else:
                staff.dynamics.append((onsets[index], mark))
        return staff, self.measures, signs

    def _mark(self, mark: _Mark, index: int | None = None) -> None:
        self.allowance.use(marks=1)
        if isinstance(mark, Sign) and mark.kind in CLOSING and index is None:
            self.closing.append(mark)
        else:
            on_note = isinstance(mark, Sign) and mark.kind in CLOSING
            self.marks.append((len(self.sounds) if index is None else index + on_note, mark))

    def _place_closing(self) -> None:
        self.marks += [(len(self.sounds), sign) for sign in self.closing]
        self.closing = []

    def _music(self, line: str) -> None:
        for token in TOKEN.finditer(line):
            kind = token.lastgroup
            if kind is None:
                continue
            if kind == "overlay":
                self._overlay(token[0])
            elif token["bar"] and self.overlay == "|":
                self.overlay = ""
            if self.overlay:
                continue
            if kind == "note":
                self._sound(NOTE.findall(token[0]), 1.0)
            elif token["chord"]:
                self._music("".join(UNSOUNDED.findall(token["chord"])))
                self._sound(NOTE.findall(UNSOUNDED.sub("", token["chord"])), units(token["length"]))
            elif token["bar"] or token["ending"]:
                self._bar_line(token["bar"] or "|", token["volta"] or token["ending"] or "")
            elif kind in ("text", "decoration", "symbol"):
                self._attach(token[0])
            else:
                self._other(kind, token[0])

    def _overlay(self, sign: str) -> None:
        """Pass over every layer but the first: until the bar line, or from `(&` until `&)`."""
        if sign in ("(&", "&)"):
            self.overlay, self.in_long_overlay = "", sign == "(&"
        else:
            self.overlay = "&)" if self.in_long_overlay else "|"
            self.piece.tell("the voices that & lays over another are left out")

    def _other(self, kind: str, text: str) -> None:
        if kind == "tie" and self.sounds:
            self.sounds[-1].ties = set(self.sounds[-1].pitches.values())
        elif kind == "broken" and len(self.sounds) > self.bar_start:
            self.broken = text
        elif kind == "grace":
            self.piece.has_ornaments = True
        elif kind == "tuplet":
            notes, time, count = (int(number or 0) for number in f"{text[1:]}::".split(":")[:3])
            compound = self.meter is not None and self.meter.beat_quarters > 1
            time = time or (3 if notes in (2, 4, 8) or (compound and notes not in (3, 6)) else 2)
            end = len(self.sounds) + (count or notes)
            inner = time / notes, end
            # A tuplet lies inside another only if that one goes on at least as long.
            self.tuplets = [
                *(outer for outer in self.tuplets[-2:] if outer[1] >= end and outer != inner),
                inner,
            ]
        elif text == ":" and self.measures and len(self.sounds) == self.bar_start:
            self._bar_line("|:")  # cut from its bar line by a space or the end of a line
        elif kind == "rests" and len(self.sounds) > self.bar_start:
            self._doubt(text)
        elif kind == "rests":
            bars, bar_quarters = int(text[1:] or 1), (self.meter or Meter()).bar_quarters
            self.allowance.use(bars=bars)
            self.sounds.append(_Sound({}, bars * bar_quarters, len(self.measures), set()))
            first = Measure(bar_quarters, self.meter, self.opens, self.ending)
            self.measures += ([first] + [Measure(bar_quarters, self.meter)] * (bars - 1))[:bars]
            self.bar_start, self.opens, self.ending = len(self.sounds), False, False
        elif kind in ("unknown", "broken"):
            self._doubt(text)

    def _doubt(self, text: str) -> None:
        """Say that a symbol is passed over, the first time that it comes."""
        if any(remark.startswith(f"{text[:20]!r} in") for remark in self.piece.remarks):
            return
        self.piece.tell(
            f"{text[:20]!r} in bar {len(self.measures) + 1} is not understood, and is passed over"
        )

    def _attach(self, text: str, index: int | None = None) -> None:
        """Follow a chord symbol, an annotation or a decoration. By default it goes with the next sound."""
        if text[0] == '"':
            words = text[1:-1].lstrip("^_<>@")
            # A chord is heard at its sounding pitch, but its octave is chosen later.
            chord = parse_chord_symbol(text[1:-1][:40], self.pitches.semitones % 12)
            is_placed = words != text[1:-1]  # a bare "f" is more often a bass note than a dynamic
            mark = chord or sign_in_words(words) or (dynamic_in_words(words) if is_placed else None)
            if not mark and re.fullmatch(r"[A-G][#b]?\S*[\d#/]\S*", text[1:-1][:40]):
                self.piece.tell(f"the chord symbol {text[:20]} is not understood, and is not played")
        elif len(text) == 1 and text not in self.symbols:
            return self._doubt(text)
        elif (name := self.symbols.get(text, text[1:-1])).startswith('"'):
            return self._attach(name, index)
        else:
            mark = _DYNAMICS.get(name) or dynamic_in_words(name) or sign_in_words(name)
            self.piece.has_ornaments |= bool(_ORNAMENT.search(name))
            if not mark and re.match(r"8v|15m|[A-Ga-g][A-Ga-g\d,'/]+$", name):
                self._doubt(text)
        if mark:
            self._mark(mark, index)
        return None

    def _sound(self, notes: list[tuple[str, ...]], times: float) -> None:
        if not notes:
            return
        quarters = self.unit_quarters * times * units(notes[0][4])  # a chord is as long as its first note
        sound = _Sound({}, quarters, len(self.measures), set())
        for stretch, end in self.tuplets:
            sound.stretch *= stretch if len(self.sounds) < end else 1
        last = self.sounds[-1] if self.sounds else sound
        for accidental, microtone, letter, octaves, _, tie in notes:
            if letter in "xz":
                continue
            if microtone:
                self.piece.tell("its microtones are played as semitones")
            written = letter.upper(), letter.islower() + octaves.count("'") - octaves.count(",")
            pitch = self.pitches.pitch(accidental, *written)
            if not accidental and last.pitches.get(written) in last.ties:  # a tie carries an accidental
                pitch = last.pitches[written]
            sound.pitches[written] = pitch
            if tie:
                sound.ties.add(pitch)
        if self.broken and last.quarters == quarters:
            longer, shorter = (last, sound) if ">" in self.broken else (sound, last)
            longer.stretch *= 2 - 0.5 ** len(self.broken)
            shorter.stretch *= 0.5 ** len(self.broken)
        elif self.broken:  # between unequal notes it has no meaning, and the bar adds up without it
            self._doubt(self.broken)
        self.broken = ""
        self.sounds.append(sound)
        if self.closing:
            self._place_closing()

    def _bar_line(self, sign: str, ending: str = "") -> None:
        self._place_closing()
        check_limit(len(self.sounds), MAX_PIECE_NOTES, "notes in one piece")
        if quarters := sum(sound.quarters * sound.stretch for sound in self.sounds[self.bar_start :]):
            self.allowance.use(bars=1)
            self.measures.append(Measure(quarters, self.meter, self.opens, self.ending))
            self.pitches.forget_accidentals()
            self.opens, self.ending = False, False
        self.bar_start, self.broken = len(self.sounds), ""
        if sign not in ("|", "[|]"):
            self.opens = True
            colons = (
                len(sign) // 2
                if set(sign) == {":"}
                else len(sign) - len(sign.lstrip("[:")) - (sign[0] == "[")
            )
            if colons:
                self._mark(Sign(0, Kind.REPEAT_END, (colons + 1,)))
            if sign.endswith(":"):
                self._mark(Sign(0, Kind.REPEAT_START))
            if ":" not in sign:
                self._mark(Sign(0, Kind.SECTION))
                self._mark(Sign(0, Kind.ENDING_STOP))
        if ending and (passes := ending_passes(ending)):
            self.ending = True
            self._mark(Sign(0, Kind.ENDING, passes))

    def _field(self, tag: str, value: str) -> None:
        tell = self.piece.tell
        if tag == "M":
            self.meter = fields.meter(value, tell)
        elif tag == "L" and (length := re.match(r"[1-9]\d?(/\d{1,3})?", value.replace(" ", ""))):
            self.unit_quarters = 4 * units(length[0])
        elif tag == "Q" and (bpm := fields.quarter_bpm(value[:200], self.unit_quarters or 0.5)):
            self._mark(midi.tempo_message(60 / bpm))
        elif tag in "KV":
            self._key_or_voice(tag, value[:200])
        elif tag == "P" and re.match(r"[A-Z](?![A-Za-z])", value):
            self._mark(Sign(0, Kind.PART, label=value[0]))
        elif tag == "U" and (
            match := re.fullmatch(r'([H-Wh-w~]) *= *(?:[!+]?([^!+"]+)[!+]?|(".*"))', value[:200])
        ):
            self.symbols[match[1]] = match[2] or match[3]
        elif tag in "ws":
            self._align(tag, value)
        elif tag == "I":
            self._directive(value[:200])
        elif tag == "Q" and re.search(r"\d", value):
            tell(f"Q:{value[:40]} does not say which note it counts, so it is passed over; write Q:1/4=120")
        elif tag in "LUm":
            tell(f"{tag}:{value[:40]} is not understood, and is passed over")

    def _key_or_voice(self, tag: str, value: str) -> None:
        self.pitches.transpose(value, self.piece.tell)
        if name := re.search(r'\b(?:name|nm) ?= ?(?:"([^"]+)"|(\S+))', value):
            self.staff.name = name[1] or name[2]
        self.staff.drums |= bool(re.search(r"(?:^|[ =])perc\b", re.sub('"[^"]*"', "", value)))
        if tag == "K":
            self.pitches.signature = fields.key_signature(value, self.pitches.signature, self.piece.tell)
            self._mark(self.pitches.key_message())
            # Only the header's meter sets the default length.
            self.unit_quarters = self.unit_quarters or (
                0.25 if self.meter and self.meter.bar_quarters < 3 else 0.5
            )
        elif "|" in value:
            self.piece.tell(f"music on the line V:{value[:20]} is left out; put the field in brackets")

    def _directive(self, text: str) -> None:
        if match := re.match(r"propagate-accidentals +(not|octave|pitch)", text):
            self.pitches.reach = match[1]
        elif match := re.match(r"MIDI[ =]+(r?)transpose +([+-]?\d\d?)", text):
            self.pitches.shifts["MIDI"] = int(match[2]) + self.pitches.shifts.get("MIDI", 0) * bool(match[1])
            self._mark(self.pitches.key_message())
        elif match := re.match(r"MIDI[ =]+program +(?:\d+ +)?(\d{1,3})", text):
            self.staff.program = int(match[1])
        elif match := re.match(r"MIDI[ =]+channel +(\d+)", text):
            self.staff.drums = match[1] == "10"
        elif text.startswith(("octave", "clef")):
            self.pitches.transpose(re.sub("[ =]+", "=", text, count=1), self.piece.tell)
        elif _UNFOLLOWED.match(text):
            self.piece.tell(f"the directive {text[:40]!r} is not followed")

    def _align(self, tag: str, text: str) -> None:
        """Give words or symbols to the notes since the last ones. With no new notes, it is a new verse."""
        if len(self.sounds) > self.sung.stop:
            self.sung, self.verse = range(self.sung.stop, len(self.sounds)), 0
        self.verse += tag == "w"
        tokens = _SYLLABLE.findall(fields.unescaped(text)) if tag == "w" else _ALIGNED_SYMBOL.findall(text)
        self.allowance.use(marks=len(tokens) + len(self.sung) // 100)
        for index, token in self._paired(tokens):
            if tag == "s" and token != "*":
                self._attach(token, index)
            elif syllable := token.strip("-_*").replace("~", " ").replace("\\", ""):
                self.words.append((index, self.verse, syllable + " " * (not token.endswith("-"))))

    def _paired(self, tokens: list[str]) -> Iterator[tuple[int, str]]:
        waiting, bar = deque(index for index in self.sung if self.sounds[index].pitches), -1
        for token in tokens:
            while token == "|" and waiting and self.sounds[waiting[0]].bar == bar:
                waiting.popleft()
            if token != "|" and waiting:
                bar = self.sounds[waiting[0]].bar
                yield waiting.popleft(), token
