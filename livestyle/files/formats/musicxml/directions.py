"""What MusicXML's directions and notations say about tempo, loudness and jumps."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from livestyle.files.formats import midi
from livestyle.files.formats.dynamics import ACCENTS, HAIRPIN_END, LOUDER, SOFTER, Dynamic, dynamic_in_words
from livestyle.files.formats.form import Kind, Sign, sign_in_words
from livestyle.files.formats.musicxml.document import number
from livestyle.files.formats.staves import Piece

_FORTE_VELOCITY = 90  # what MusicXML's percentages are of
_WEDGES = {"crescendo": LOUDER, "diminuendo": SOFTER, "stop": HAIRPIN_END}
_UNIT_QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}
_SOUND_SIGNS = {
    "dacapo": Kind.DA_CAPO,
    "dalsegno": Kind.DAL_SEGNO,
    "segno": Kind.SEGNO,
    "tocoda": Kind.TO_CODA,
    "coda": Kind.CODA,
    "fine": Kind.FINE,
    "forward-repeat": Kind.REPEAT_START,
}


def marks(direction: Element, tell: Callable[[str], object]) -> Iterator[Sign | Dynamic | bytes]:
    """Yield the marks of a <direction> or a <sound>.

    Where both are given, the sound outranks what is printed.
    """
    sound = next((each.attrib for each in direction.iter("sound")), {})
    printed = [each for kind in direction.findall("direction-type") for each in kind]
    words = "".join((each.text or "")[:80] for each in printed if each.tag == "words")[:80]

    bpm = number(sound.get("tempo")) or next((_bpm(each) for each in printed if each.tag == "metronome"), 0)
    if bpm >= 1:
        yield midi.tempo_message(60 / bpm)

    dynamics = [mark for each in printed for mark in _dynamics(each)]
    if not dynamics and (said := dynamic_in_words(words)):
        dynamics = [said]
    if "dynamics" in sound and not any(mark in ACCENTS for mark in dynamics):
        yield velocity(sound["dynamics"])
    else:
        yield from dynamics
    yield from (
        _WEDGES[kind] for each in printed if (kind := each.get("type", "")) in _WEDGES and each.tag == "wedge"
    )

    in_words = sign_in_words(words) if words else None
    kinds = [kind for name, kind in _SOUND_SIGNS.items() if sound.get(name, "no") != "no"]
    if not kinds:
        kinds = (
            [in_words.kind]
            if in_words
            else [_SOUND_SIGNS[e.tag] for e in printed if e.tag in ("segno", "coda")]
        )
    yield from (Sign(0, kind, label=in_words.label if in_words else "") for kind in kinds)
    if "time-only" in sound:
        tell("a direction that is meant for some passes only is followed on all")


def note_marks(note: Element, piece: Piece) -> Iterator[Dynamic]:
    """Yield the dynamics and accents on a note. Its ornaments are only noted, since they are not played."""
    for notations in note.findall("notations"):
        for each in notations:
            piece.has_ornaments |= each.tag in ("glissando", "slide") or (
                each.tag == "ornaments" and len(each) > 0
            )
            yield from _dynamics(each)
            if each.tag == "articulations" and any(sign.tag in ("accent", "strong-accent") for sign in each):
                yield "accent"


def velocity(percent: str | None) -> int:
    return min(max(round(number(percent, 100) * _FORTE_VELOCITY / 100), 1), 127)


def _dynamics(element: Element) -> list[Dynamic]:
    names = [(each.text or "") if each.tag == "other-dynamics" else each.tag for each in element]
    return list(filter(None, map(dynamic_in_words, names))) if element.tag == "dynamics" else []


def _bpm(metronome: Element) -> float:
    """Quarters a minute, or 0 if the mark gives no number. The number may be in words such as "c. 96"."""
    count = re.search(r"\d{1,4}(?:\.\d{1,9})?", metronome.findtext("per-minute", ""))
    dotted = 2 - 0.5 ** len(metronome.findall("beat-unit-dot"))
    return (
        float(count[0]) * _UNIT_QUARTERS.get(metronome.findtext("beat-unit", ""), 1) * dotted if count else 0
    )
