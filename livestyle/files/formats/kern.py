"""Humdrum kern. music21 is not used: it loses the notes of a spine that splits twice, as in piano music."""

import re
from dataclasses import dataclass, field, replace

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.dynamics import HAIRPIN_END, LOUDER, SOFTER, dynamic_in_words
from livestyle.files.formats.form import CLOSING, REPEATS, Kind, Sign, sign_in_words
from livestyle.files.formats.limits import (
    MAX_PIECE_NOTES,
    MAX_STAVES,
    MAX_TUNES,
    MAX_WRITTEN_NOTES,
    Allowance,
    check_limit,
)
from livestyle.files.formats.measures import Measure, stated_meter
from livestyle.files.formats.staves import Piece, Staff
from livestyle.music.key import PITCH_NAMES
from livestyle.music.meter import Meter

_PIECE = re.compile(r".*?(?:^\*-(?:\t+\*-)*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_LENGTH = re.compile(r"(\d{1,4})(?:%(\d{1,4}))?")
_PITCH = re.compile(r"([A-Ga-g])\1*")
_WORDS = ("**text", "**silbe", "**lyrics")
_HAIRPINS = {"<": LOUDER, ">": SOFTER, "[": HAIRPIN_END, "]": HAIRPIN_END}
_SAME_QUARTERS = 1e-6  # tuplets do not add up exactly


def split_pieces(text: str) -> list[tuple[str, str]]:
    """Return the title and text of each piece."""
    notes = re.subn(r"[\t\n ][\[(&{]{0,4}\d", "", text)[1]
    check_limit(notes, MAX_WRITTEN_NOTES, "notes and rests")
    found = []
    for piece in _PIECE.findall(text):
        if re.search(r"^(\*\S*\t+)*\*\*kern", piece, re.MULTILINE):  # comments may name **kern too
            title = re.search(r"^!!!OTL[^:\n]*:(.*)", piece, re.MULTILINE)
            found.append((title[1].strip() if title else "", piece))
    if not found:
        raise LivestyleError("has no **kern spine")
    check_limit(len(found), MAX_TUNES, "pieces")
    return found


def parse_piece(text: str, name: str, allowance: Allowance) -> Piece:
    reader = _Reader(piece := Piece(name), allowance)
    for line in text.split("\n"):
        if line.startswith("!"):
            reader.comment(line)
        elif line.strip():
            reader.read(re.split("\t+", line.strip()))
    if reader.spines:
        raise LivestyleError("is cut short: it does not end with *- in every spine")
    reader.bar_line("=")
    piece.staves.reverse()  # kern has the lowest staff first
    if piece.parts:  # the list of sections has every repeat in it already
        piece.signs = [sign for sign in piece.signs if sign.kind not in REPEATS]
    return piece


@dataclass
class _Spine:
    kind: str
    staff: Staff  # for a spine of words or dynamics, the nearest one to its left
    end: float = 0.0  # of its latest note or rest, in quarters


@dataclass
class _Reader:
    piece: Piece
    allowance: Allowance
    spines: list[_Spine] = field(default_factory=list)
    meter: Meter | None = None
    now: float = 0.0  # in quarters, as is the last bar line
    line: float = 0.0
    opens: bool = False
    ending: bool = False
    closing: list[Sign] = field(default_factory=list)  # signs in comments, which go with the next line
    notes: int = 0

    def read(self, tokens: list[str]) -> None:
        check_limit(len(tokens), 4 * MAX_STAVES, "spines")
        if not self.spines:
            self.spines = [self._spine(token) for token in tokens if tokens[0].startswith("**")]
        elif tokens[0].startswith("="):
            self.bar_line(tokens[0])
        elif tokens[0].startswith("*") and len(tokens) <= len(self.spines):
            self.allowance.use(marks=1 + len(self.spines) // 16)
            self._interpret(tokens + ["*"] * (len(self.spines) - len(tokens)))
        elif len(tokens) != len(self.spines):
            bar = len(self.piece.measures) + 1
            raise LivestyleError(f"has {len(tokens)} columns for {len(self.spines)} spines, in bar {bar}")
        else:
            self._play(tokens)
        for sign in self.closing:
            self._sign(sign)
        self.closing = []

    def comment(self, line: str) -> None:
        """Words such as "Fine" are written as layout comments."""
        for text in re.findall(r"!LO:TX[^\t]{0,80}?:t=([^\t:]*)", line):
            if sign := sign_in_words(text):
                (self.closing.append if sign.kind in CLOSING else self._sign)(sign)

    def bar_line(self, text: str) -> None:
        if self.now > self.line:
            self.allowance.use(bars=1)
            self.piece.measures.append(Measure(self.now - self.line, self.meter, self.opens, self.ending))
            self.line, self.opens, self.ending = self.now, False, False
        self.opens |= bool(re.search(r"==|\|\||[:!]", text))
        if re.search(":[|!]", text):
            self._sign(Sign(0, Kind.REPEAT_END))
        elif text.startswith("=="):
            self._sign(Sign(0, Kind.SECTION))
        if re.search("[|!]:", text):
            self._sign(Sign(0, Kind.REPEAT_START))

    def _sign(self, sign: Sign) -> None:
        self.allowance.use(marks=1)
        self.piece.signs.append(sign._replace(quarters=self.now))

    def _spine(self, kind: str) -> _Spine:
        staves = self.piece.staves
        if kind == "**kern":
            staves.append(Staff())
            check_limit(len(staves), MAX_STAVES, "staves")
        return _Spine(kind, staves[-1] if staves else Staff())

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
            if spine.kind == "**kern" and token != "*":
                self._setting(token, spine.staff)
        if section := next((token[2:] for token in tokens if token.startswith("*>")), ""):
            self._section(section)
        if tokens.count("*x") == 2 and len(spines) == len(tokens):
            one, other = (place for place, token in enumerate(tokens) if token == "*x")
            spines[one], spines[other] = spines[other], spines[one]
        self.spines = spines

    def _setting(self, token: str, staff: Staff) -> None:
        if match := re.fullmatch(r"\*M(\d{1,9})/(\d{1,9})", token):
            self.bar_line("=")
            self.meter = stated_meter(int(match[1]), int(match[2]))
        elif match := re.match(r"\*MM([1-9]\d{0,3}(?:\.\d+)?)", token):
            self.piece.tempos.append((self.now, midi.tempo_message(60 / float(match[1]))))
        elif token.startswith("*k["):
            staff.keys.append((self.now, midi.key_message(token.count("#") - token.count("-"), minor=False)))
        elif match := re.fullmatch(r'\*I"(.+)|\*I([a-z]+)', token):
            staff.name = match[1] or staff.name or match[2]
        elif token == "*clefX":
            staff.drums = True
        if re.match(r"\*M\d", token) and not (match and self.meter):
            self.piece.tell(f"its bars of {token[2:20]} are read as having no meter")
            self.meter = None

    def _section(self, label: str) -> None:
        """Return a section's label, or the list that gives their order.

        Named lists are other ways to play it.
        """
        if label.startswith("["):
            self.piece.parts = [part.strip() for part in label.strip("[]").split(",")]
        elif "[" not in label:
            self.bar_line("=")
            self._sign(Sign(0, Kind.PART, label=label))
            if match := re.fullmatch(r"[A-Za-z]+([1-9])|([1-9])\w\w ending", label):
                self.ending = True
                if not self.piece.parts:
                    self.piece.signs[-1] = Sign(self.now, Kind.ENDING, (int(match[1] or match[2]),))

    def _play(self, tokens: list[str]) -> None:
        """Read one line of data. It lasts until the first of the sounding notes and rests ends."""
        is_timed, verse = False, 0
        unmarked: list[Staff] = []  # those that the next spine of dynamics is for, as both hands of a piano
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.kind == "**kern":
                verse = 0
                unmarked.append(spine.staff)
                is_timed |= token != "." and self._sound(spine, token)
            elif spine.kind in _WORDS:
                verse += 1
                if token != "." and (syllable := token.strip("-|")):
                    self.allowance.use(marks=1)
                    spine.staff.words.append((self.now, verse, syllable + " " * (not token.endswith("-"))))
            elif spine.kind.startswith("**dyn"):
                if token != ".":
                    self._dynamics(token, unmarked or [spine.staff])
                unmarked = []
        if is_timed:
            self.now = min(spine.end for spine in self.spines if spine.end > self.now + _SAME_QUARTERS)

    def _dynamics(self, token: str, staves: list[Staff]) -> None:
        for word in re.findall(r"[a-wz]+|[<>\[\]]", token):
            if mark := _HAIRPINS.get(word) or dynamic_in_words(word):
                self.allowance.use(marks=len(staves))
                for staff in staves:
                    staff.dynamics.append((self.now, mark))

    def _sound(self, spine: _Spine, token: str) -> bool:
        """Add a note, a chord or a rest. Returns whether it takes any time."""
        self.piece.has_ornaments |= bool(re.search("[qQTtMmWwS$O]", token))
        if "q" in token.lower():
            return False
        if not (length := _quarters(token)):
            self.piece.tell(
                f"{token[:20]!r} in bar {len(self.piece.measures) + 1} has no length, and is left out"
            )
            return False
        spine.end = self.now + length
        for note in token.split():
            if "r" not in note and (letters := _PITCH.search(note)):
                octave = 4 + len(letters[0]) if letters[0].islower() else 5 - len(letters[0])
                pitch = (
                    12 * octave + PITCH_NAMES.index(letters[1].upper()) + note.count("#") - note.count("-")
                )
                end = self.now + (_quarters(note) or length)
                spine.staff.add_note(pitch, self.now, end, tied="[" in note or "_" in note)
                self.notes += 1
        check_limit(self.notes, MAX_PIECE_NOTES, "notes in one piece")
        if "^" in token or "z" in token:
            spine.staff.dynamics.append((self.now, "sfz" if "z" in token else "accent"))
        return True


def _quarters(token: str) -> float:
    """Return the length of a token's first note.

    In kern, 4 is a quarter, 0 a breve, 00 a long, and 3%2 two thirds of a whole note.
    """
    note = token.partition(" ")[0]
    if not (match := _LENGTH.search(note)):
        return 0.0
    wholes = int(match[2] or 1) / int(match[1]) if int(match[1]) else 2 ** len(match[1])
    return 4 * wholes * (2 - 0.5 ** note.count("."))
