"""The symbols in a line of ABC music."""

import re

_LENGTH = r"\d{0,9}(?:/{1,9}\d{0,9})?"
# Its groups are the accidental, the fraction of a microtone, the letter, the octaves, the length and a tie.
NOTE = re.compile(rf"(?:(\^\^?|__?|=)(\d?\d?/\d?\d?)?)?([A-Ga-gxz])([,']*)({_LENGTH})( *\.?-)?")
OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]*[A-Ga-g][,']*[\d/]*){2,6})\+")
# A lone ! only breaks the line, so a decoration with spaces must have a letter that is no note.
_DECORATION = r"![^!|\s]+!|!\w[^!|\"]{0,30}[i-t][^!|\"]{0,30}!|\+[^+|\s]+\+"
UNSOUNDED = re.compile(rf'"[^"]*"|{_DECORATION}|\{{[^{{}}]*\}}')
TOKEN = re.compile(
    rf"(?P<note>{NOTE.pattern})"
    r"|(?P<bar>\[\|\]|\[?(?::{1,9} ?)?\|[|:\]]*|::+|:\])(?P<volta>\d[\d,-]*)?"
    r"|(?P<ending>\[\d[\d,-]*)"
    r'|"(?P<text>[^"]*)"'
    rf"|(?P<decoration>{_DECORATION})"
    r"|(?P<grace>\{[^{}]*\})"
    rf"|\[(?P<chord>[^][|]*)\](?P<length>{_LENGTH})"
    r"|\((?P<tuplet>(?:[2-9]\d?|1\d)(?::\d?\d?){0,2})"
    r"|(?P<overlay>\(&|&\)|&+)"
    r"|(?P<broken>>{1,3}|<{1,3})|(?P<tie>-)|(?P<rests>[ZX]\d{0,9})"
    r"|(?P<symbol>[H-Wh-w~])"
    r"|y[\d/]*|[\s().`\\$!*]"  # spacing, slurs, staccato and line breaks
    r'|(?P<unknown>"[^"|\s]*|.)'
)
# The decorations that one letter stands for, until a U: field says otherwise.
SYMBOLS = {
    "~": "roll",
    "H": "fermata",
    "J": "slide",
    "L": "accent",
    "M": "mordent",
    "O": "coda",
    "P": "pralltriller",
    "R": "roll",
    "S": "segno",
    "T": "trill",
    "u": "upbow",
    "v": "downbow",
}
# Jumps are often typed without the quotes that they need, and would be read as notes.
_BARE_JUMP = re.compile(
    rf"{UNSOUNDED.pattern}|(?<![^\s|:\]])"
    r"(?P<jump>(?:D\. ?[CS]\.|Da [Cc]apo|Dal [Ss]egno)(?: al (?:[Ff]ine|[Cc]oda))?|Fine|FINE)(?![^\s|:])"
)
_INLINE = re.compile(r"\[[A-Za-z]:[^][]*\]")


def count_notes(music: str) -> int:
    """About how many notes and rests there are, found much faster than by reading them."""
    plain = UNSOUNDED.sub("", music)
    return sum(map(plain.count, "ABCDEFGabcdefgxz"))


def with_jumps_quoted(line: str) -> str:
    """Return the line, with any bare "D.C." or "Fine" made into an annotation."""
    return _BARE_JUMP.sub(lambda match: f'"{match[0]}"' if match["jump"] else match[0], line)


def is_prose(line: str, *, strict: bool = False) -> bool:
    """Return whether a line has too many letters that are neither notes nor usual signs.

    With `strict`, a single such letter is too many.
    """
    plain = _INLINE.sub("", UNSOUNDED.sub("", line))
    foreign = re.findall("[h-tw]", plain)
    kinds = len(set(foreign))  # some books use one such letter throughout, as a sign of their own
    if strict or "|" not in plain:
        return kinds > (0 if strict else 1) or bool(re.fullmatch(r"[A-Z][a-z ]*[h-tw][a-z ]*[.:]?", plain))
    return kinds >= 3 and len(foreign) > 0.2 * len(re.findall("[A-Za-z]", plain))


def units(length: str) -> float:
    """`3/2`, `/`, `//` or nothing, as a number."""
    if not length:
        return 1.0
    above, slashes, below = length.split("/")[0], length.count("/"), length.rpartition("/")[2]
    return int(above or 1) / ((int(below) or 1) if slashes and below else 2**slashes)
