"""From the text of an ABC file to its tunes, and from a tune to the lines of each voice."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy

from livestyle.errors import LivestyleError
from livestyle.files.formats.abc.fields import part_order
from livestyle.files.formats.abc.tokens import count_notes, is_prose, with_jumps_quoted
from livestyle.files.formats.abc.voice import Line, Voice
from livestyle.files.formats.form import REPEATS, Kind
from livestyle.files.formats.limits import (
    MAX_STAVES,
    MAX_TUNE_CHARACTERS,
    MAX_TUNES,
    MAX_WRITTEN_NOTES,
    Allowance,
    check_limit,
)
from livestyle.files.formats.staves import Piece

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_INLINE_FIELD = re.compile(r'"[^"]*"|\[([A-Za-z]):(?![|:])([^][]*)\]')  # but not inside an annotation
_NOT_MUSIC = re.compile(r"^[ \t]*[A-Za-z+]:(?![|:]).*|%.*", re.MULTILINE)
_TYPESET = re.compile(r"^[ \t]*%%begin[a-z].*?(?:^[ \t]*%%end[a-z]|(?=^X:)|\Z)", re.MULTILINE | re.DOTALL)
_DEFAULT = re.compile(r"^(?:[LMUm]:|(?:I:|%%)(?:MIDI|propagate|transpose|abc-inc)).{0,200}\n", re.MULTILINE)
_MOST_DEFAULTS = 40
_READ_FIELDS = "IKLMPQUVmsw"
# What word processors make of the marks that ABC uses, and the characters that they add unseen.
_TYPED = str.maketrans("“”„″‘’′´–—−‑\xa0\u202f\u3000\t", "\"\"\"\"''''----    ", "\ufeff\u200b\u00ad\x1a\0")


def split_tunes(text: str) -> list[tuple[str, str]]:
    """Return the title and text of each tune. The defaults in the file's header go before each."""
    text = _TYPESET.sub("%", text.replace("\ufeff", ""))
    head, *tunes = re.split(r"^(?=[ \t]*X:(?![|:]))", text, maxsplit=MAX_TUNES + 1, flags=re.MULTILINE)
    check_limit(len(tunes), MAX_TUNES, "tunes")
    check_limit(count_notes(_NOT_MUSIC.sub("", text)), MAX_WRITTEN_NOTES, "notes and rests")
    if re.search(r"^[ \t]*K:", head, re.MULTILINE) and "|" in head.rpartition("K:")[2]:
        head, tunes = "", [head, *tunes]  # a first tune with no X: line
    defaults = "".join(_DEFAULT.findall(head)[-_MOST_DEFAULTS:]) if tunes else ""
    titles = [re.search(r"^[ \t]*T:([^%\n]*)", tune, re.MULTILINE) for tune in tunes or [head]]
    return [
        (t[1].strip() if t else "", defaults + tune) for t, tune in zip(titles, tunes or [head], strict=True)
    ]


def parse_tune(text: str, name: str, allowance: Allowance) -> Piece:
    check_limit(len(text), MAX_TUNE_CHARACTERS, "characters in one tune")
    piece = Piece(name)
    shared, own = _by_voice(_lines(text, piece), piece)
    start = Voice(piece, allowance)
    start.read(shared)
    voices = [deepcopy(start, {id(piece): piece, id(allowance): allowance}) for _ in own[1:]]
    for voice, lines in zip([start, *voices], own, strict=False):
        voice.read(lines)
        staff, measures, signs = voice.finish()
        piece.staves.append(staff)
        if staff.notes and not piece.measures:
            piece.measures = measures
        # One voice's repeats stand for all, but a part's label or a D.C. may be in any voice.
        has_repeats = any(sign.kind is Kind.REPEAT_END for sign in piece.signs)
        piece.signs += [sign for sign in signs if not has_repeats or sign.kind not in REPEATS]
    return piece


def _lines(text: str, piece: Piece) -> Iterator[Line]:
    """Yield the lines that bear on the notes. A field in brackets becomes a line of its own."""
    in_body = is_closed = after_gap = is_over = False
    has_fields = is_double_spaced = False
    last_music = ""
    for tag, value in _joined(text):
        if tag == "gap":
            is_double_spaced |= has_fields and not in_body
            after_gap = bool(last_music) and not is_double_spaced
            is_closed = last_music.endswith("|]")
        elif tag:
            in_body, has_fields = in_body or tag == "K", has_fields or tag in "XT"
            if tag in _READ_FIELDS and not is_over:
                yield tag, value
        elif in_body:
            value = with_jumps_quoted(value)
            # An empty line should end a tune, but people also leave one between its parts.
            is_over |= after_gap and (is_closed or "|" not in value or is_prose(value, strict=True))
            if is_over or is_prose(value, strict=is_double_spaced and is_closed):
                if "|" in value or not is_over:
                    piece.tell(f"the line that starts {value[:24]!r} is taken for text, not music")
                continue
            if after_gap:
                piece.tell("its music goes on after an empty line, and is read as one tune")
            last_music, after_gap = value, False
            yield from _cut_at_fields(value)
        elif value.count("|") > 1 and not is_prose(value, strict=True):
            piece.tell("music before its K: line is left out")
    if not in_body:
        raise LivestyleError("has no K: line, which must come before the notes")


def _joined(text: str) -> list[Line]:
    """Return each line without its comment, and with any lines that continue it.

    A directive is an I: field.
    """
    lines: list[tuple[str, list[str]]] = []
    for whole in text.split("\n"):
        plain = whole.translate(_TYPED).strip()
        line = re.split(r"(?<!\\)%", f"I:{plain[2:]}" if plain.startswith("%%") else plain, maxsplit=1)[
            0
        ].strip()
        tag, value = (match[1], match[2].strip()) if (match := _FIELD.match(line)) else ("", line)
        last_tag, last_values = lines[-1] if lines else ("", [""])
        if last_tag and (tag == "+" or (tag == last_tag == "w" and last_values[-1].endswith("\\"))):
            last_values.append(value)
        elif line or not plain:
            lines.append((tag if plain else "gap", [value]))
    return [(tag, " ".join(values)) for tag, values in lines]


def _cut_at_fields(music: str) -> Iterator[Line]:
    start = 0
    for match in _INLINE_FIELD.finditer(music):
        if match[1]:
            if before := music[start : match.start()].strip():
                yield "", before
            if match[1] in _READ_FIELDS:
                yield match[1], match[2].strip()
            start = match.end()
    if rest := music[start:].strip():
        yield "", rest


def _by_voice(lines: Iterator[Line], piece: Piece) -> tuple[list[Line], list[list[Line]]]:
    """Return the fields that all voices start from, and each voice's own lines."""
    shared: list[Line] = []
    own: dict[str, list[Line]] = defaultdict(list)
    voice, in_body = None, False
    for tag, value in lines:
        if tag == "V" and value:
            voice = value.split()[0]
            own[voice].append((tag, value))
            check_limit(len(own), MAX_STAVES, "voices")
        elif tag == "P" and not in_body:
            piece.parts = part_order(value, piece.tell)
        elif tag and (voice is None or not (in_body or tag == "I")):
            shared.append((tag, value))
            if tag == "K" and not in_body:
                voice, in_body = None, True
        else:
            voice = next(iter(own), "1") if voice is None else voice
            own[voice].append((tag, value))
    return shared, list(own.values())
