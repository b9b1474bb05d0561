"""ABC tunebooks, melody only and as written.

No library serves here. symusic and abc2midi perform a tune, with its repeats, swing and accompaniment.
music21 misreads decorated notes and accidentals, and takes longer to import than a tune to convert.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.limits import (
    MAX_BARS,
    MAX_TUNE_CHARACTERS,
    MAX_TUNES,
    MAX_WRITTEN_NOTES,
    check_limit,
)
from livestyle.files.formats.staves import Measure, Staff, written_score
from livestyle.music.key import PITCH_NAMES
from livestyle.music.meter import Meter

Line = tuple[str, str]  # a field's letter and its value; or "" and music

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:(?![|:])[^][]*)\]")
# Chord symbols, signs (a lone ! only breaks the line) and grace notes.
_UNSOUNDED = re.compile(r'"[^"]*"|![^!|\s]+!|!\w[^!|"]{0,30}[i-t][^!|"]{0,30}!|\+[^+|\s]+\+|\{[^{}]*\}')
_OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]*[A-Ga-g][,']*[\d/]*){2,6})\+")
_LENGTH = r"\d{0,9}(?:/{1,9}\d{0,9})?"
_NOTE = re.compile(rf"(\^\^?|__?|=)?([A-Ga-gxz])([,']*)({_LENGTH})( *-)?")
_TOKEN = re.compile(
    rf"(?P<note>{_NOTE.pattern})"
    r"|(?P<bar>\[?:{0,3}\|[|:\]]*|::)(?P<volta>\d[\d,-]*)?|(?P<ending>\[\d[\d,-]*)"
    rf"|\[(?P<chord>[^][|]*)\](?P<length>{_LENGTH})"
    r"|\((?P<tuplet>[2-9]\d?(?::\d?\d?){0,2})"
    r"|(?P<broken>>{1,3}|<{1,3})|(?P<tie>-)|(?P<rests>[ZX]\d{0,9})"
    r"|&[^|:]*|y[\d/]*"  # an overlaid voice, and a space
)
_SYLLABLE = re.compile(r"[^-_*|\s\\]+-?|[-_*|]")  # the signs pass over a note, or the rest of a bar
_KEY = re.compile(r"([A-Ga-g])([#b]?) *(maj|min|mix|m\b|ion|aeo|dor|phr|lyd|loc|exp)?", re.IGNORECASE)
_FIFTHS = "FCGDAEB"
_MODE_SHARPS = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}


def split_tunes(text: str) -> list[tuple[str, str]]:
    """The title and text of each tune. The file's own meter and note length go before each."""
    head, *tunes = re.split(r"^(?=[ \t]*X:(?![|:]))", text, flags=re.MULTILINE)
    check_limit(len(tunes), MAX_TUNES, "tunes")
    if re.search(r"^K:", head, re.MULTILINE) and "|" in head.rpartition("\nK:")[2]:
        head, tunes = "", [head, *tunes]  # a first tune with no X: line
    defaults = "".join(re.findall(r"^[LM]:.*\n", head, re.MULTILINE)[-2:]) if tunes else ""
    titles = [re.search(r"^[ \t]*T:([^%\n]*)", tune, re.MULTILINE) for tune in tunes or [head]]
    return [
        (t[1].strip() if t else "", defaults + tune) for t, tune in zip(titles, tunes or [head], strict=True)
    ]


def parse_tune(text: str, name: str) -> midi.Score:
    check_limit(len(text), MAX_TUNE_CHARACTERS, "characters")
    check_limit(len(_NOTE.findall(text)), MAX_WRITTEN_NOTES, "notes")
    voices = [_Voice(Staff(name)).read(lines) for lines in _voices(text)]
    voices = [voice for voice in voices if voice.staff.notes]
    return written_score(name, [voice.staff for voice in voices], voices[0].measures if voices else [])


def _lines(text: str) -> Iterator[Line]:
    """Those that bear on the notes, with each field in brackets as a line of its own."""
    in_body = has_music = past_end = False
    for whole in text.split("\n"):
        line = re.split(r"(?<!\\)%", whole)[0].strip()
        past_end |= has_music and not whole.strip()
        if not _FIELD.match(line):
            if not in_body or (past_end and "|" not in line):  # prose between tunes
                continue
            line = _INLINE_FIELD.sub(r"\n\1\n", _UNSOUNDED.sub("", _OLD_CHORD.sub(r"[\1]", line)))
        for piece in filter(None, line.split("\n")):
            tag, value = match.groups() if (match := _FIELD.match(piece)) else ("", piece)
            in_body, has_music = in_body or tag == "K", has_music or not tag
            if tag in ("K", "w") or (tag in ("", "L", "M", "Q", "V") and value.strip()):
                yield tag, value.strip()
    if not in_body:
        raise LivestyleError("has no K: line, which must come before the notes")


def _voices(text: str) -> Iterator[list[Line]]:
    """Each voice's lines, after those that all share."""
    shared: dict[str, str] = {}
    own: dict[str, list[Line]] = defaultdict(list)
    voice = None
    for tag, value in _lines(text):
        if tag == "V":
            own[value.split()[0]].append((tag, value))
            voice = value.split()[0] if "K" in shared else None
        elif tag and voice is None:
            shared[tag] = value
        else:
            voice = next(iter(own), "1") if voice is None else voice
            own[voice].append((tag, value))
    meter = _meter(shared.get("M", ""))
    header = {"L": "1/16" if meter and meter.bar_quarters < 3 else "1/8"} | shared
    return ([*header.items(), *lines] for lines in own.values())


def _meter(text: str) -> Meter | None:
    if match := re.match(r"\(?(\d[\d+ ]{0,40})\)? */ *(\d{1,9})", text):
        return Meter(sum(map(int, re.findall(r"\d+", match[1]))), int(match[2]))
    return Meter(2, 2) if "C|" in text.upper() else Meter() if text.upper().startswith("C") else None


def _units(length: str) -> float:
    """`3/2`, `/`, `//` or nothing, as a number."""
    above, slashes, below = length.split("/")[0], length.count("/"), length.rpartition("/")[2]
    return int(above or 1) / ((int(below) or 1) if slashes and below else 2**slashes)


@dataclass
class _Sound:
    """A note, a chord or a rest."""

    pitches: dict[str, int]  # by letter and octave
    quarters: float
    bar: int  # its measure's number
    ties: set[int]  # the pitches that go on into the next sound
    stretch: float = 1.0  # by a tuplet or a broken rhythm


@dataclass
class _Voice:
    staff: Staff
    measures: list[Measure] = field(default_factory=list)
    meter: Meter | None = None
    unit_quarters: float = 0.5
    signature: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, int] = field(default_factory=dict)  # semitones, by what asks for them
    accidentals: dict[str, int] = field(default_factory=dict)  # by letter, to the end of the bar
    sounds: list[_Sound] = field(default_factory=list)
    marks: list[tuple[int, bytes]] = field(default_factory=list)  # each before the sound of that index
    bar_start: int = 0  # the index of this measure's first sound
    sung: int = 0  # how many sounds have had their words
    tuplet: list[float] = field(default_factory=list)  # the stretch of each sound still to come in it
    broken: str = ""
    opens: bool = False
    ending: bool = False

    def read(self, lines: list[Line]) -> "_Voice":
        for tag, value in lines:
            if tag:
                self._field(tag, value)
            else:
                for token in _TOKEN.finditer(value):
                    self._token(token)
        self._bar_line("|")
        onsets, ties = [0.0], set[int]()
        for sound in self.sounds:
            onsets.append(onsets[-1] + sound.quarters * sound.stretch)
            for pitch in sound.pitches.values():
                self.staff.add_note(pitch, onsets[-2], onsets[-1], tied=pitch in ties)
            ties = sound.ties
        self.staff.marks = [(onsets[index], mark) for index, mark in self.marks]
        return self

    def _token(self, token: re.Match[str]) -> None:
        if token["note"] or token["chord"]:
            self._sound(_NOTE.findall(token["note"] or token["chord"]), _units(token["length"] or ""))
        elif token["bar"] or token["ending"]:
            self._bar_line(token["bar"] or "|")
            self.ending |= bool(token["volta"] or token["ending"])
        elif token["tie"] and self.sounds:
            self.sounds[-1].ties = set(self.sounds[-1].pitches.values())
        elif token["broken"] and len(self.sounds) > self.bar_start:
            self.broken = token["broken"]
        elif token["tuplet"]:
            notes, time, count = (int(number or 0) for number in f"{token['tuplet']}::".split(":")[:3])
            compound = self.meter is not None and self.meter.beat_quarters > 1
            time = time or (3 if notes in (2, 4, 8) or (compound and notes not in (3, 6)) else 2)
            self.tuplet = [time / notes] * (count or notes)
        elif token["rests"]:
            bars = int(token["rests"][1:] or 1)
            check_limit(len(self.measures) + bars, MAX_BARS, "bars")
            for _ in range(bars):
                self.sounds.append(
                    _Sound({}, (self.meter or Meter()).bar_quarters, len(self.measures), set())
                )
                self._bar_line("|")

    def _sound(self, notes: list[tuple[str, ...]], units: float) -> None:
        if not notes:
            return
        quarters = self.unit_quarters * units * _units(notes[0][3])  # a chord is as long as its first note
        sound = _Sound({}, quarters, len(self.measures), set(), self.tuplet.pop() if self.tuplet else 1.0)
        last = self.sounds[-1] if self.sounds else sound
        for accidental, letter, octaves, _, tie in notes:
            if letter in "xz":
                continue
            step, written = letter.upper(), letter + octaves
            if accidental:
                self.accidentals[step] = _ALTERATIONS[accidental]
            pitch = 60 + 12 * (letter.islower() + octaves.count("'") - octaves.count(","))
            pitch += PITCH_NAMES.index(step) + self.accidentals.get(step, self.signature.get(step, 0))
            pitch += sum(self.shifts.values())
            if not accidental and last.pitches.get(written) in last.ties:  # a tie carries an accidental
                pitch = last.pitches[written]
            sound.pitches[written] = pitch
            if tie:
                sound.ties.add(pitch)
        # Between unequal notes > has no meaning, and the bar adds up without it.
        if self.broken and last.quarters == quarters:
            longer, shorter = (last, sound) if ">" in self.broken else (sound, last)
            longer.stretch *= 2 - 0.5 ** len(self.broken)
            shorter.stretch *= 0.5 ** len(self.broken)
        self.broken = ""
        self.sounds.append(sound)

    def _bar_line(self, sign: str) -> None:
        if quarters := sum(sound.quarters * sound.stretch for sound in self.sounds[self.bar_start :]):
            self.measures.append(Measure(quarters, self.meter, self.opens, self.ending))
            self.accidentals, self.opens, self.ending = {}, False, False
        self.bar_start, self.broken = len(self.sounds), ""
        self.opens |= sign != "|"

    def _field(self, tag: str, value: str) -> None:
        if tag == "M":
            self.meter = _meter(value)
        elif tag == "L" and (length := re.match(r"[1-9]\d?(/\d{1,3})?", value.replace(" ", ""))):
            self.unit_quarters = 4 * _units(length[0])
        # A bare number is no tempo: programs disagree about what it counts.
        elif tag == "Q" and (beats := re.search(r"((?:[1-9]\d?/\d\d? *){1,4})= *([1-9]\d{0,2})", value)):
            quarter_bpm = 4 * sum(map(_units, beats[1].split())) * int(beats[2])
            self.marks.append((len(self.sounds), midi.tempo_message(60 / quarter_bpm)))
        elif tag == "w":
            self._words(value)
        elif tag in ("K", "V"):
            for word, number in re.findall(r"\b(octave|transpose)=([+-]?\d\d?)", value):
                self.shifts[word] = int(number) * (12 if word == "octave" else 1)
            if clef := re.search(r"\b(?:treble|alto|tenor|bass)([+-]8)?\b", re.sub('".*"', "", value)):
                self.shifts["clef"] = {"+8": 12, "-8": -12}.get(clef[1], 0)
            if name := re.search(r'\b(?:name|nm)="([^"]+)"', value):
                self.staff.name = name[1]
            if tag == "K":
                self._key(re.sub(r"\b[a-z]{2,}=\S*|\b(alto|bass)\b", "", value).strip())

    def _words(self, text: str) -> None:
        """For the notes since the last words, so a second verse finds none."""
        waiting = deque(index for index in range(self.sung, len(self.sounds)) if self.sounds[index].pitches)
        self.sung, bar = len(self.sounds), -1
        for token in _SYLLABLE.findall(text):
            while token == "|" and waiting and self.sounds[waiting[0]].bar == bar:
                waiting.popleft()
            if token != "|" and waiting:
                index = waiting.popleft()
                bar = self.sounds[index].bar
                if syllable := token.strip("-_*").replace("~", " "):
                    space = "" if token.endswith("-") else " "
                    self.marks.append((index, midi.LYRIC + (syllable + space).encode()))

    def _key(self, text: str) -> None:
        if match := _KEY.match(text):
            letter, accidental, mode = (group.lower() for group in match.groups(""))
            sharps = _FIFTHS.index(letter.upper()) - 1 + {"#": 7, "b": -7, "": 0}[accidental]
            sharps = 0 if mode == "exp" else sharps + _MODE_SHARPS.get(mode, 0)
        elif text.lower().startswith(("hp", "none")):
            sharps, mode = 2 * text.lower().startswith("hp"), ""  # pipe music has F and C sharp
        else:
            return
        self.signature = {step: (sharps + 6 - place) // 7 for place, step in enumerate(_FIFTHS)}
        self.signature |= {step.upper(): _ALTERATIONS[sign] for sign, step, *_ in _NOTE.findall(text) if sign}
        self.marks.append((len(self.sounds), midi.key_message(sharps, _MODE_SHARPS.get(mode) == -3)))
