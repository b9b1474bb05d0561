"""The values of ABC's fields: keys, meters, tempos, the order of parts and words."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from livestyle.files.formats.abc.tokens import units
from livestyle.files.formats.limits import MAX_BARS, check_limit
from livestyle.music.meter import Meter

ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
CLEF = re.compile(
    r"(?<!\S)(?:clef ?= ?[A-Za-z]+|treble|alto|tenor|baritone|bass|perc)[1-5]?"
    r"(?P<octave>[+-](?:8|15))?(?!\S)",
    re.IGNORECASE,
)
SETTING = re.compile(r'(?<!\S)([a-z]{4,20}|[mt]|s?nm|gch) ?= ?("[^"]*"|\S*)')

_KEY = re.compile(
    r"([A-G])([#♯b♭]|[ -]?sharp|[ -]?flat)? *(?:(maj|min|mix|ion|aeo|dor|phr|lyd|loc)[a-z]*|(m))?"
    r"(?:(?=exp)|(?![a-z]))",
    re.IGNORECASE,
)
_ACCIDENTAL = re.compile(r"(\^\^?|__?|=)([A-Ga-g])[,']*")
_FIFTHS = "FCGDAEB"
_MODE_SHARPS = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_ACCENTS = dict(zip("`'^~\"cvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u030c\u030b", strict=True))
_LIGATURES = {
    "ss": "ß",
    "ae": "æ",
    "AE": "Æ",
    "oe": "œ",
    "OE": "Œ",
    "aa": "å",
    "AA": "Å",
    "/o": "ø",
    "/O": "Ø",
}


class Signature(NamedTuple):
    sharps: int  # negative for flats
    minor: bool
    alterations: dict[str, int]  # semitones, by capital letter


def key_signature(text: str, before: Signature, tell: Callable[[str], object]) -> Signature:
    """Return the signature after a K: field. One that only names a clef leaves it as it was."""
    rest = SETTING.sub("", CLEF.sub("", text)).strip()
    sharps, minor, alterations = before
    is_plain = re.match("hp|none", rest, re.IGNORECASE)
    if match := is_plain or _KEY.match(rest):
        if is_plain:
            sharps, minor = 2 * (match[0].lower() == "hp"), False  # pipe music has F and C sharp
        else:
            letter, sign, mode = (
                match[1].upper(),
                (match[2] or "").lower(),
                (match[3] or match[4] or "").lower(),
            )
            shift = 0 if not sign else 7 if sign in "#♯" or "sharp" in sign else -7
            sharps = _FIFTHS.index(letter) - 1 + shift + _MODE_SHARPS.get(mode, 0)
            minor = _MODE_SHARPS.get(mode) == -3
        alterations = {step: (sharps + 6 - place) // 7 for place, step in enumerate(_FIFTHS)}
        rest = rest[match.end() :]
    if "exp" in rest.lower():  # only the accidentals that follow
        sharps, alterations = 0, {}
    alterations = alterations | {step.upper(): ALTERATIONS[sign] for sign, step in _ACCIDENTAL.findall(rest)}
    if re.sub(r"(?i)exp\w*|[+-]8|[\s.,]", "", _ACCIDENTAL.sub("", rest)):
        tell(f"K:{text[:40]} is not wholly understood, so its notes may be in the wrong key")
    return Signature(sharps, minor, alterations)


def meter(text: str, tell: Callable[[str], object]) -> Meter | None:
    """Return the meter of an M: field, or None for free time."""
    if match := re.match(r"\(?(\d[\d+ ]{0,40})\)? */ *(\d{1,9})", text):
        return Meter(sum(map(int, re.findall(r"\d+", match[1]))), int(match[2]))
    if text.upper().startswith(("C", "¢", "𝄴", "𝄵")):
        return Meter(2, 2) if re.match(r"[Cc] ?\||¢|𝄵", text) else Meter()
    if text and text.lower() != "none":
        tell(f"M:{text[:40]} is not understood, so the music under it has no meter")
    return None


def quarter_bpm(text: str, unit_quarters: float) -> float | None:
    """Return the tempo of a Q: field.

    A bare number gives None, since programs disagree about what it counts.
    """
    if beats := re.search(r"((?:[1-9]\d?/\d\d? *){1,4})= *([1-9]\d{0,2}(?:\.\d{1,9})?)", text):
        return 4 * sum(map(units, beats[1].split())) * float(beats[2])
    if beats := re.match(r"[CL]([1-9]?) *= *([1-9]\d{0,2})", text):
        return unit_quarters * units(beats[1]) * int(beats[2])
    return None


def part_order(text: str, tell: Callable[[str], object]) -> list[str]:
    """Return the parts that a header's P: field lists, as in `A(BC)2`. Nothing, if it is only a comment."""
    text = re.sub(r"[\s.,-]", "", text[:1000])
    if not re.fullmatch(r"(?:\(|[A-Z)]\d{0,9})*", text) or text.count("(") != text.count(")"):
        tell(f"P:{text[:40]} is not an order of parts, so they are played as written")
        return []
    order, opened = "", []
    for token, count in re.findall(r"([A-Z()])(\d*)", text):
        if token == "(":
            opened.append(len(order))
            continue
        start = len(order) if token != ")" else opened.pop() if opened else 0
        order, group = order[:start], order[start:] + token.strip(")")
        check_limit(len(order) + len(group) * int(count or 1), MAX_BARS, "parts to play")
        order += group * int(count or 1)
    return list(order)


def unescaped(text: str) -> str:
    r"""Words with their accents, which may be typed as in `\"u`, `&uuml;` or `\u00fc`."""
    import html  # which takes a while, and few tunes have words

    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), html.unescape(text))
    text = re.sub(r"\\(..)", lambda match: _LIGATURES.get(match[1], match[0]), text)
    text = re.sub(r"\\([`'^~\"cvH])([A-Za-z])", lambda match: match[2] + _ACCENTS[match[1]], text)
    return unicodedata.normalize("NFC", text)
