"""Humdrum kern. music21 is not used: it loses the notes of a spine that splits twice, as in piano music."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.limits import MAX_TUNES, MAX_WRITTEN_NOTES, check_limit
from livestyle.files.formats.staves import Measure, Staff, stated_meter, written_score
from livestyle.music.key import PITCH_NAMES
from livestyle.music.meter import Meter

_PIECE = re.compile(r".*?(?:^\*-(?:\t+\*-)*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_LENGTH = re.compile(r"(\d{1,4})(?:%(\d{1,4}))?")
_PITCH = re.compile(r"([A-Ga-g])\1*")
_WORDS = ("**text", "**silbe", "**lyrics")


def split_pieces(text: str) -> list[tuple[str, str]]:
    """The title and text of each piece."""
    found = []
    for piece in _PIECE.findall(text):
        if re.search(r"^(\*\S*\t+)*\*\*kern", piece, re.MULTILINE):  # comments may name **kern too
            title = re.search(r"^!!!OTL[^:\n]*:(.*)", piece, re.MULTILINE)
            found.append((title[1].strip() if title else "", piece))
    if not found:
        raise LivestyleError("has no **kern spine")
    check_limit(len(found), MAX_TUNES, "pieces")
    return found


def parse_piece(text: str, name: str) -> midi.Score:
    check_limit(sum(word[0].isdigit() for word in text.split()), MAX_WRITTEN_NOTES, "notes and rests")
    piece = _Piece()
    for line in text.split("\n"):
        if line.strip() and not line.startswith("!"):
            piece.read(re.split("\t+", line.strip()))
    if piece.spines:
        raise LivestyleError("is cut short: it does not end with *- in every spine")
    piece.bar_line("=")
    return written_score(name, piece.staves[::-1], piece.measures)  # kern has the lowest staff first


@dataclass
class _Spine:
    kind: str
    staff: Staff  # of a spine of words, the one that sings them
    end: Fraction = Fraction(0)  # of its latest note or rest, in quarters


@dataclass
class _Piece:
    staves: list[Staff] = field(default_factory=list)
    spines: list[_Spine] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    meter: Meter | None = None
    now: Fraction = Fraction(0)  # in quarters, as is the last bar line
    line: Fraction = Fraction(0)
    opens: bool = False
    ending: bool = False

    def read(self, tokens: list[str]) -> None:
        if not self.spines:
            self.spines = [self._spine(token) for token in tokens if tokens[0].startswith("**")]
        elif tokens[0].startswith("="):
            self.bar_line(tokens[0])
        elif tokens[0].startswith("*") and len(tokens) <= len(self.spines):
            self._interpret(tokens + ["*"] * (len(self.spines) - len(tokens)))
        elif len(tokens) != len(self.spines):
            raise LivestyleError(
                f"has {len(tokens)} columns for {len(self.spines)} spines, in bar {len(self.measures) + 1}"
            )
        else:
            self._play(tokens)

    def bar_line(self, sign: str) -> None:
        if self.now > self.line:
            self.measures.append(Measure(float(self.now - self.line), self.meter, self.opens, self.ending))
            self.line, self.opens, self.ending = self.now, False, False
        self.opens |= bool(re.search(r"==|\|\||[:!]", sign))

    def _spine(self, kind: str) -> _Spine:
        if kind == "**kern":
            self.staves.append(Staff())
        return _Spine(kind, self.staves[-1] if self.staves else Staff())

    def _interpret(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        for spine, token, before in zip(self.spines, tokens, ["", *tokens], strict=False):
            if token == before == "*v":
                spines[-1].end = max(spines[-1].end, spine.end)
            elif token == "*^":
                spines += [spine, replace(spine)]
            elif token == "*+":
                spines += [spine, _Spine("", spine.staff)]
            elif token != "*-":
                spines.append(self._spine(token) if token.startswith("**") else spine)
            if spine.kind == "**kern":
                self._sign(token, spine.staff)
        if tokens.count("*x") == 2 and len(spines) == len(tokens):
            one, other = (place for place, token in enumerate(tokens) if token == "*x")
            spines[one], spines[other] = spines[other], spines[one]
        self.spines = spines

    def _sign(self, token: str, staff: Staff) -> None:
        mark = None
        if match := re.fullmatch(r"\*M(\d{1,9})/(\d{1,9})", token):
            self.bar_line("=")
            self.meter = stated_meter(int(match[1]), int(match[2]))
        elif match := re.match(r"\*MM([1-9]\d{0,3}(?:\.\d+)?)", token):
            mark, staff = midi.tempo_message(60 / float(match[1])), self.staves[-1]
        elif token.startswith("*k["):
            mark = midi.key_message(token.count("#") - token.count("-"), minor=False)
        elif match := re.fullmatch(r'\*I"(.+)|\*I([a-z]+)', token):
            staff.name = match[1] or staff.name or match[2]
        elif re.fullmatch(r"\*>([A-Za-z]+\d|.*ending.*)", token):
            self.ending = True
        if mark and (float(self.now), mark) not in staff.marks[-4:]:
            staff.marks.append((float(self.now), mark))

    def _play(self, tokens: list[str]) -> None:
        """A line lasts until the first of the sounding notes and rests ends."""
        is_timed, singer = False, None
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.kind == "**kern" and "q" not in token.lower() and (length := _quarters(token)):
                spine.end, is_timed = self.now + length, True
                for note in token.split():
                    self._note(note, spine.staff, _quarters(note) or length)
            elif spine.kind in _WORDS and spine.staff is not singer:  # the first verse
                singer = spine.staff
                if token != "." and (syllable := token.strip("-|")):
                    words = syllable + " " * (not token.endswith("-"))
                    spine.staff.marks.append((float(self.now), midi.LYRIC + words.encode()))
        if is_timed:
            self.now = min(spine.end for spine in self.spines if spine.end > self.now)

    def _note(self, note: str, staff: Staff, quarters: Fraction) -> None:
        if "r" not in note and (letters := _PITCH.search(note)):
            octave = 4 + len(letters[0]) if letters[0].islower() else 5 - len(letters[0])
            pitch = 12 * octave + PITCH_NAMES.index(letters[1].upper()) + note.count("#") - note.count("-")
            tied = "]" in note or "_" in note
            staff.add_note(pitch, float(self.now), float(self.now + quarters), tied=tied)


def _quarters(token: str) -> Fraction:
    """Of its first note. 4 is a quarter, 0 a breve, 00 a long and 3%2 two thirds of a whole note."""
    note = token.partition(" ")[0]
    if not (match := _LENGTH.search(note)):
        return Fraction(0)
    wholes = Fraction(int(match[2] or 1), int(match[1])) if int(match[1]) else 2 ** len(match[1])
    return 4 * wholes * (2 - Fraction(1, 2 ** note.count(".")))
