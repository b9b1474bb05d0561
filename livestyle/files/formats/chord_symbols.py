"""Chord symbols as people type them, and the block chords that play them."""

import re
from functools import lru_cache
from typing import NamedTuple

from livestyle.music.chords import QUALITIES
from livestyle.music.key import PITCH_NAMES

_SPELLINGS = str.maketrans(
    {"♯": "#", "♭": "b", "♮": "", "–": "-", "−": "-", "∆": "Δ", "△": "Δ", "º": "°", "Ø": "ø"}
)
_NO_CHORD = re.compile(r"n\.? ?c\.?|n/c|no chord|tacet", re.IGNORECASE)
_SYMBOL = re.compile(r"([A-G])(##?|bb?|)(.*?)(?:/([A-Ga-g])(##?|bb?|\+|))?")
_WORD = re.compile(
    r"(?P<major>(?i:maj(?:or)?)|[Mm]a(?!dd)|M(?![Ii])|j|Δ|\^)|(?P<minor>(?i:min(?:or)?|mi)|m|^-)"
    r"|(?P<dim>(?i:dim)|°|o(?!mit)|^0)|(?P<half>ø)|(?P<aug>(?i:aug)|\+(?!5|9|11))"
    r"|(?i:sus)(?P<sus>[24]?)|(?:no|omit) ?(?P<omit>[135])(?:rd|th)?|(?P<alt>alt)"
    r"|(?P<add>(?i:add) ?)?(?P<sign>[b#+-]?)(?P<degree>1[13]|[2-79])(?P<after>(?<=[59])[+-]$)?"
    r"|[ (),/]|dom"
)
_DEGREE_SEMITONES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}
_SHIFTS = {"": 0, "#": 1, "+": 1, "##": 2, "b": -1, "-": -1, "bb": -2}
_HIGHEST_PITCH, _LOWEST_CEILING = 64, 36


class ChordSymbol(NamedTuple):
    """Pitch classes, with C as 0. "N.C." has none."""

    bass: int
    upper: tuple[int, ...]

    def pitches(self, melody_pitch: int) -> list[int]:
        """Return a close chord just under this pitch of the melody, and the bass under that."""
        top = max(min(melody_pitch - 1, _HIGHEST_PITCH), _LOWEST_CEILING)
        upper = sorted(top - (top - pitch_class) % 12 for pitch_class in self.upper)
        # Low in the keyboard, a bass only a step below the chord is mud.
        return [upper[0] - 3 - (upper[0] - 3 - self.bass) % 12, *upper] if upper else []


NO_CHORD = ChordSymbol(0, ())


@lru_cache(maxsize=1024)
def parse_chord_symbol(text: str, semitones: int = 0) -> ChordSymbol | None:
    """Return the chord that `text` names, transposed, or None if it is some other annotation.

    Of alternatives, as in "G(Em)" or "G;Em", the first is taken.
    """
    text = re.split(r";|\\n|(?<=[^(]) ?\((?=[A-G])", text.translate(_SPELLINGS).strip())[0].strip()
    text = text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text
    if _NO_CHORD.fullmatch(text):
        return NO_CHORD
    if not (match := _SYMBOL.fullmatch(text)) or (degrees := _degrees(match[3])) is None:
        return None
    root = PITCH_NAMES.index(match[1]) + _SHIFTS[match[2]] + semitones
    bass = PITCH_NAMES.index(match[4].upper()) + _SHIFTS[match[5]] + semitones if match[4] else root
    upper = {(root + above) % 12 for above in degrees}
    if len(upper) > 4:  # the bass has this note already, and a rich chord is clearer without it
        upper.discard(bass % 12)
    return ChordSymbol(bass % 12, tuple(sorted(upper)))


def _degrees(suffix: str) -> set[int] | None:
    """Return the semitones above the root for a suffix such as "m7b5", or None if it is not a chord's."""
    words = list(_WORD.finditer(suffix))
    if sum(len(word[0]) for word in words) != len(suffix) or suffix in ("o", "o ", "j"):  # "Do" is a word
        return None
    tones: dict[int, int] = dict(zip((1, 3, 5), QUALITIES[""], strict=True))  # by degree
    extra: set[int] = set()
    seventh, is_extended = 10, False
    for word in words:
        if word["minor"] or word["dim"] or word["half"] or word["aug"]:
            quality = "m" if word["minor"] else "aug" if word["aug"] else "dim" if word["dim"] else "m7b5"
            tones |= {d: s for d, s in zip((1, 3, 5, 7), QUALITIES[quality], strict=False) if s != 4}
            seventh = 9 if word["dim"] else seventh
        elif word["major"]:
            seventh = 11
            tones |= {7: 11} if word[0] in "Δ^" else {}
        elif word["sus"] is not None:
            tones[3] = 2 if word["sus"] == "2" else 5
        elif word["omit"]:
            tones.pop(int(word["omit"]), None)
        elif word["alt"]:
            tones |= {5: 8, 7: 10, 9: 3}
        elif word["degree"]:
            degree, shift = int(word["degree"]), _SHIFTS[word["sign"] or word["after"] or ""]
            if word["add"] or (shift and degree != 5):
                extra.add(_DEGREE_SEMITONES[degree] + shift)
                tones = {d: s for d, s in tones.items() if d != degree or not shift}
            elif suffix == "5" or (degree == 4 and tones.get(3) == 4):
                tones = {1: 0, 5: 7} | ({3: 5} if degree == 4 else {})
            else:
                tones[degree] = _DEGREE_SEMITONES[degree] + shift
                if (
                    degree >= 7
                    and not is_extended
                    and "(" not in suffix[: word.start()].replace("(m", "").replace("(M", "")
                ):
                    tones |= {7: seventh} | ({9: 2} if degree > 7 else {})
                    if degree == 11 and tones.get(3) == 4:  # the eleventh would clash with a major third
                        del tones[3]
                elif degree == 7:
                    tones[7] = seventh
                is_extended |= degree >= 6
    return set(tones.values()) | extra
