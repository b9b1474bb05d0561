"""MusicXML's <harmony> element, spelt as a chord symbol."""

from xml.etree.ElementTree import Element

from livestyle.files.formats.musicxml.document import number

_SUFFIXES = {
    "major": "",
    "minor": "m",
    "augmented": "aug",
    "diminished": "dim",
    "dominant": "7",
    "dominant-seventh": "7",
    "major-seventh": "maj7",
    "minor-seventh": "m7",
    "diminished-seventh": "dim7",
    "augmented-seventh": "aug7",
    "half-diminished": "m7b5",
    "major-minor": "mmaj7",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "dominant-ninth": "9",
    "major-ninth": "maj9",
    "minor-ninth": "m9",
    "dominant-11th": "11",
    "major-11th": "maj11",
    "minor-11th": "m11",
    "dominant-13th": "13",
    "major-13th": "maj13",
    "minor-13th": "m13",
    "suspended-second": "sus2",
    "suspended-fourth": "sus4",
    "power": "5",
    "pedal": "no3no5",
    "Neapolitan": "",
    "Italian": "7no5",
    "French": "7b5",
    "German": "7",
    "Tristan": "m7b5",
}


def harmony_text(harmony: Element) -> str:
    """Return a symbol such as "Bbm7 b5/E". It is empty for a Roman numeral, which has no root."""
    kind = harmony.find("kind")
    name, shown = ((kind.text or "").strip(), kind.get("text", "")) if kind is not None else ("major", "")
    if name == "none":
        return "N.C."
    if not (root := _spelt(harmony, "root")):
        return ""
    text = root + _SUFFIXES.get(name, shown if name in ("other", "") else "?")
    for degree in harmony.findall("degree")[:6]:
        how = {"add": "add", "subtract": "no"}.get(degree.findtext("degree-type", "").strip(), "")
        sign = "" if how == "no" else _sign(degree.findtext("degree-alter"))
        text += f" {how}{sign}{number(degree.findtext('degree-value')):g}"
    return text + (f"/{bass}" if (bass := _spelt(harmony, "bass")) else "")


def _spelt(harmony: Element, tag: str) -> str:
    step = harmony.findtext(f"{tag}/{tag}-step", "").strip()
    return step and step + _sign(harmony.findtext(f"{tag}/{tag}-alter"))


def _sign(alter: str | None) -> str:
    return {-2: "bb", -1: "b", 1: "#", 2: "##"}.get(round(number(alter)), "")
