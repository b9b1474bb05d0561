"""ABC tunebooks, melody only and as written.

music21 splits a tune into notes and gives their lengths. It drops or misreads notes that carry
decorations, so those are taken off first; and it forgets accidentals, so pitches are spelt here.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from music21 import abcFormat

from livestyle.errors import LivestyleError
from livestyle.files import midi
from livestyle.files.limits import MAX_BARS, MAX_TUNE_CHARACTERS, MAX_TUNES, MAX_WRITTEN_NOTES, check_limit
from livestyle.files.staves import Measure, Staff, written_score
from livestyle.music.key import PITCH_NAMES
from livestyle.music.meter import Meter

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_PITCH = re.compile(r"(\^\^?|__?|=)?([A-Ga-g])([,']*)")
_KEY = re.compile(r"([A-Ga-g])([#b]?) *(maj|min|mix|m\b|ion|aeo|dor|phr|lyd|loc|exp)?", re.IGNORECASE)
_FIFTHS = "FCGDAEB"
_MODE_SHARPS = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_UNSOUNDED = re.compile(r'"[^"]*"|![^!|\s]+!|\+[^+|\s]+\+|\{[^{}]*\}')  # chord symbols, signs, grace notes
_BAR_LINE = re.compile(r"(\[?:{0,3}\|[|:\]]*|::)(\d[\d,-]*)?|\[(\d[\d,-]*)")
_BROKEN_RHYTHM = re.compile(r"(?<=[A-Ga-gz,'])([\d/]*)[ -]*[<>]+(?=[ ^_=-]*[A-Ga-gz][,']*([\d/]*))")
_NOT_MUSIC = re.compile(r"&[^|]*|y[\d/]*|\((?!\d)|[^][A-Ga-gxzZX^_=,'\d/<>|(: -]")


def split_tunes(data: bytes) -> list[tuple[str, str]]:
    """The name and text of each tune. The file's own meter and note length go before each."""
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))
    head, *tunes = re.split(r"^(?=X:)", text, flags=re.MULTILINE)
    check_limit(len(tunes), MAX_TUNES, "tunes")
    defaults = "".join(re.findall(r"^[LM]:.*\n", head, re.MULTILINE)[-2:]) if tunes else ""
    titles = [re.search(r"^T:([^%\n]*)", tune, re.MULTILINE) for tune in tunes or [head]]
    return [
        (t[1].strip() if t else "", defaults + tune) for t, tune in zip(titles, tunes or [head], strict=True)
    ]


def parse_tune(text: str, name: str) -> midi.Score:
    check_limit(len(text), MAX_TUNE_CHARACTERS, "characters")
    check_limit(len(_PITCH.findall(text)), MAX_WRITTEN_NOTES, "notes")
    voices = [_Voice(Staff(label or name)).read(lines) for label, lines in _voices(text)]
    voices = [voice for voice in voices if voice.staff.notes]
    if not voices:
        raise LivestyleError("has no notes")
    return written_score(name, [voice.staff for voice in voices], voices[0].measures)


def _voices(text: str) -> list[tuple[str, list[str]]]:
    """Each voice's name, and the lines that bear on its notes, the header's included."""
    header: list[str] = []
    bodies: dict[str, list[str]] = defaultdict(list)
    names: dict[str, str] = {}
    voice, in_body, past_end = "", False, False
    for whole in text.split("\n"):
        line = whole.split("%")[0].strip()
        past_end |= bool(bodies) and not whole.strip()
        if not _FIELD.match(line):
            if not in_body or (past_end and "|" not in line):  # prose between tunes
                continue
            line = re.sub(r"\[([A-Za-z]:(?![|:])[^][]*)\]", r"\n\1\n", _UNSOUNDED.sub("", line))
        for piece in filter(None, line.split("\n")):
            tag, value = match.groups() if (match := _FIELD.match(piece)) else ("", "")
            if tag == "V" and value.split():
                label = re.search(r'(?:name|nm)="([^"]*)"', value)
                names.setdefault(value.split()[0], label[1] if label else "")
                voice = value.split()[0] if in_body else next(iter(names))
            elif tag in ("K", "L", "M", "Q"):
                value = _plain_meter(value) if tag == "M" else value.strip()
                (bodies[voice] if in_body else header).append(f"{tag}:{value}")
                in_body |= tag == "K"
            elif not tag:
                bodies[voice].append(_bare(piece))
    if not in_body:
        raise LivestyleError("has no K: line, which must come before the notes")
    if not any(line.startswith("M:") for line in header):
        header.append("M:none")
    return [(names.get(voice, ""), header + lines) for voice, lines in bodies.items()]


def _plain_meter(text: str) -> str:
    """`2+2+3/8` as 7/8, and checked, since music21 would build a bar of a million beats."""
    if match := re.match(r"\(?([\d+ ]+)\)? */ *(\d+)", text.strip()):
        return str(Meter(sum(map(int, re.findall(r"\d+", match[1]))), int(match[2])))
    return "2/2" if "C|" in text else "4/4" if "C" in text else "none"


def _bare(line: str) -> str:
    """Notes and rests, with three kinds of bar line: `|`, `||` for all heavy ones, and `[1` for endings."""

    def bar_line(match: re.Match[str]) -> str:
        sign, number = match[1] or "", match[2] or match[3]
        return f" {'' if not sign else '|' if sign == '|' else '||'} {'[1 ' if number else ''}"

    line = _NOT_MUSIC.sub("", _BAR_LINE.sub(bar_line, line)).replace("x", "z")
    line = re.sub(r"\[(?!1 |[^][|]*\])", "", line)  # a chord that is never closed
    line = _BROKEN_RHYTHM.sub(_equal_lengths_only, line)
    return re.sub(r"[ZX](\d*)", lambda match: f"\nI:{match[1] or 1}\n", line)


def _equal_lengths_only(match: re.Match[str]) -> str:
    """Between unequal notes `>` has no meaning, and the bar adds up without it."""
    before, after = (length.replace("/2", "/") for length in match.groups())
    return match[0] if before == after else re.sub("[<>]", "", match[0])


@dataclass
class _Voice:
    staff: Staff
    measures: list[Measure] = field(default_factory=list)
    meter: Meter | None = None
    signature: dict[str, int] = field(default_factory=dict)
    accidentals: dict[str, int] = field(default_factory=dict)  # by letter, to the end of the bar
    sounding: dict[str, int] = field(default_factory=dict)  # the last pitches, by letter and octave
    tied: bool = False
    quarters: float = 0.0
    line_quarters: float = 0.0
    opens: bool = False
    ending: bool = False

    def read(self, lines: list[str]) -> "_Voice":
        handler = abcFormat.ABCHandler()
        # Keys and tempos go by another letter, so that music21 leaves them alone.
        handler.tokenize("\n".join(re.sub("^(?=[KQ]:)", "N:", line) for line in lines) + "\n|\n")
        tokens = handler.tokens
        handler.tokens = [token for token in tokens if not isinstance(token, abcFormat.ABCTie)]
        handler.tokenProcess()
        for token in tokens:
            if isinstance(token, abcFormat.ABCNote):
                self._note(token)
            elif isinstance(token, abcFormat.ABCTie):
                self.tied = True
            elif isinstance(token, abcFormat.ABCBar):
                self._bar_line(token.src)
            elif isinstance(token, abcFormat.ABCMetadata):
                self._field(token)
        return self

    def _note(self, token: Any) -> None:
        length = token.quarterLength * (token.activeTuplet.tupletMultiplier() if token.activeTuplet else 1)
        before, self.sounding = self.sounding if self.tied else {}, {}
        for accidental, letter, octaves in _PITCH.findall(token.src):
            step, written = letter.upper(), letter + octaves
            if accidental:
                self.accidentals[step] = _ALTERATIONS[accidental]
            pitch = 60 + 12 * (letter.islower() + octaves.count("'") - octaves.count(","))
            pitch += PITCH_NAMES.index(step) + self.accidentals.get(step, self.signature.get(step, 0))
            self.sounding[written] = pitch = pitch if accidental else before.get(written, pitch)
            self.staff.add_note(pitch, self.quarters, self.quarters + length, tied=self.tied)
        self.quarters += length
        self.tied = "-" in token.src

    def _bar_line(self, sign: str) -> None:
        if self.quarters > self.line_quarters:
            self.measures.append(
                Measure(self.quarters - self.line_quarters, self.meter, self.opens, self.ending)
            )
            self.line_quarters, self.accidentals, self.opens, self.ending = self.quarters, {}, False, False
        self.opens |= sign == "||"
        self.ending |= sign == "[1"

    def _field(self, token: Any) -> None:
        if token.isMeter():
            numbers = token.getTimeSignatureParameters()
            self.meter = numbers and Meter(*numbers[:2])
        elif token.tag == "I":  # whole bars of rest
            check_limit(len(self.measures) + int(token.data), MAX_BARS, "bars")
            for _ in range(int(token.data)):
                self.quarters += (self.meter or Meter()).bar_quarters
                self._bar_line("|")
        elif token.data.startswith("K:"):
            self._key(re.sub(r"\b[a-z]{2,}=\S*|\b(alto|bass)\b", "", token.data[2:]).strip())
        elif token.data.startswith("Q:"):
            # A bare number is left out: programs disagree about what it counts.
            beats = re.search(r"((?:\d{1,2}/[1-9]\d? *){1,4})= *([1-9]\d{0,2})", token.data)
            if beats:
                quarter_bpm = 4 * sum(map(Fraction, beats[1].split())) * int(beats[2])
                self.staff.marks.append((self.quarters, midi.tempo_message(60 / float(quarter_bpm or 120))))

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
        self.signature |= {step.upper(): _ALTERATIONS[sign] for sign, step, _ in _PITCH.findall(text) if sign}
        self.staff.marks.append((self.quarters, midi.key_message(sharps, _MODE_SHARPS.get(mode) == -3)))
