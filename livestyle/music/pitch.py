"""Reading a pitch as a musician writes it."""

import re

from livestyle.errors import LivestyleError
from livestyle.music.key import PITCH_NAMES

_NOTE = re.compile(r"([a-g])([#♯b♭]?)(-1|[0-9])", re.IGNORECASE)


def parse_pitch(text: str) -> int:
    """Return the MIDI number of a key that is given by its number, or by a name like F#3."""
    text, pitch = text.strip(), -1
    if re.fullmatch(r"[0-9]{1,3}", text):
        pitch = int(text)
    elif match := _NOTE.fullmatch(text):
        letter, sign, octave = match.groups()
        pitch = 12 * (int(octave) + 1) + PITCH_NAMES.index(letter.upper())
        pitch += 0 if not sign else 1 if sign in "#♯" else -1
    if not 0 <= pitch <= 127:
        raise LivestyleError(f"{text[:60]!r} is not a note; write 0 to 127, or a name like F#3 (C4 is 60)")
    return pitch
