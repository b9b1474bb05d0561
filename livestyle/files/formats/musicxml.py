"""MusicXML, parsed by music21."""

import io
import re
import warnings
import zipfile
from contextlib import redirect_stderr
from fractions import Fraction
from typing import Any, cast
from xml.etree import ElementTree

from music21 import bar, harmony, key, note, spanner, stream, tempo
from music21.musicxml import xmlToM21

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.limits import MAX_UNPACKED_BYTES, MAX_WRITTEN_NOTES, MAX_XML_TAGS, check_limit
from livestyle.files.formats.staves import Measure, Staff, stated_meter, written_score


def parse_musicxml(data: bytes, name: str) -> midi.Score:
    """On a damaged file music21 raises errors of every class, and on a sound one it chatters."""
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return _score(_imported(_xml(_unpack(data) if data.startswith(b"PK") else data)), name)
    except LivestyleError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise LivestyleError(f"cannot be read: {cause}") from error


def _imported(root: ElementTree.Element) -> Any:
    if root.tag == "score-timewise":
        _make_partwise(root)
    elif root.tag != "score-partwise":
        raise LivestyleError(f"is not a MusicXML score: it starts with <{root.tag[:40]}>")
    check_limit(len(root.findall("part/measure/note")), MAX_WRITTEN_NOTES, "notes and rests")
    check_limit(len(root.findall("part/measure")), MAX_WRITTEN_NOTES, "measures")
    numerators = re.findall(r"\d+", " ".join(beats.text or "" for beats in root.iter("beats")))
    check_limit(max(map(int, numerators), default=0), 128, "beats in a bar")  # music21 would build them all
    importer = cast(Any, xmlToM21).MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)  # the only stream to which it adds a piano's staves
    return importer.stream.toSoundingPitch()


def _make_partwise(root: ElementTree.Element) -> None:
    """A timewise score has its parts inside each measure."""
    parts: dict[str, ElementTree.Element] = {}
    for measure in root.findall("measure"):
        for music in measure.findall("part"):
            part = parts.setdefault(music.get("id", ""), ElementTree.Element("part", music.attrib))
            ElementTree.SubElement(part, "measure", measure.attrib).extend(music)
    root[:] = [*(child for child in root if child.tag != "measure"), *parts.values()]


def _xml(data: bytes) -> ElementTree.Element:
    check_limit(data.count(b"<"), MAX_XML_TAGS, "XML tags")
    return ElementTree.fromstring(data)


def _unpack(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            entry = archive.getinfo(name)
            check_limit(entry.file_size, MAX_UNPACKED_BYTES, "bytes when unpacked")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise LivestyleError("is packed by a method that MusicXML does not allow")
            with archive.open(entry) as file:
                return file.read(entry.file_size)  # and no more, whatever is really there

        roots = _xml(member("META-INF/container.xml")).findall(".//{*}rootfile")
        return member(roots[0].attrib["full-path"])


def _score(parsed: Any, name: str) -> midi.Score:
    parts = list(parsed.parts)
    if not parts:
        raise LivestyleError("has no notes")
    _align(parts)
    staves = [_staff(part) for part in parts]
    tempos = {mark.offset: mark.getQuarterBPM() for mark in parsed.flatten()[tempo.MetronomeMark]}
    staves[0].marks += [(float(at), midi.tempo_message(60 / bpm)) for at, bpm in tempos.items() if bpm]
    return written_score(name, staves, _measures(parts[0], parsed.spannerBundle))


def _align(parts: list[Any]) -> None:
    """music21 lays each part's measures end to end, so one of the wrong length would shift all after it."""
    rows = [list(part.getElementsByClass(stream.Measure)) for part in parts]
    if len(set(map(len, rows))) > 1:
        return
    start, bar_quarters = Fraction(0), Fraction(0)
    for measures in zip(*rows, strict=True):
        for part, measure in zip(parts, measures, strict=True):
            part.setElementOffset(measure, start)
        if signature := measures[0].timeSignature:
            bar_quarters = Fraction(signature.barDuration.quarterLength)
        # A whole-bar rest says nothing of a pickup's length.
        played = [measure for measure in measures if measure.recurse().notes] or measures
        lengths = {Fraction(measure.duration.quarterLength) for measure in played}
        is_plain = bar_quarters in lengths and max(lengths) < 1.5 * bar_quarters  # and holds no cadenza
        start += bar_quarters if is_plain else max(lengths) or bar_quarters


def _staff(part: Any) -> Staff:
    player, flat = part.getInstrument(), part.flatten()
    drums = not flat.pitches
    staff = Staff(part.partName or "", drums, player.midiProgram)
    for signature in flat[key.KeySignature]:
        minor = getattr(signature, "mode", "") == "minor"
        staff.marks.append((float(signature.offset), midi.key_message(signature.sharps or 0, minor)))
    for sound in flat.notes:
        if isinstance(sound, harmony.Harmony) or sound.duration.isGrace:
            continue
        onset, end = float(sound.offset), float(sound.offset + sound.quarterLength)
        if sound.lyrics and sound.lyrics[0].text:
            space = "" if sound.lyrics[0].syllabic in ("begin", "middle") else " "
            staff.marks.append((onset, midi.LYRIC + (sound.lyrics[0].text + space).encode()))
        for head in getattr(sound, "notes", [sound]):
            if isinstance(head, note.Unpitched):
                if not drums:  # a spoken word or a tap
                    continue
                pitch = getattr(head.storedInstrument or player, "percMapPitch", None) or 38
            else:
                pitch = round(head.pitch.ps)
            staff.add_note(pitch, onset, end, tied=head.tie is not None and head.tie.type != "start")
    return staff


def _measures(part: Any, spanners: Any) -> list[Measure]:
    written = list(part.getElementsByClass(stream.Measure))
    endings = {id(bracket.getFirst()) for bracket in spanners.getByClass(spanner.RepeatBracket)}
    signatures = {float(sign.offset): sign for sign in part.flatten().getElementsByClass("TimeSignature")}
    starts = {float(measure.offset): measure for measure in written}
    ends = [*list(starts)[1:], float(part.highestTime)]
    measures, meter, closed = [], None, False
    for (start, measure), end in zip(starts.items(), ends, strict=True):
        if start in signatures:
            meter = stated_meter(signatures[start].numerator, signatures[start].denominator)
        opens = closed or _is_heavy(measure.leftBarline)
        closed = _is_heavy(measure.rightBarline)
        if end > start:
            measures.append(Measure(end - start, meter, opens, id(measure) in endings))
    return measures


def _is_heavy(line: object) -> bool:
    return isinstance(line, bar.Barline) and line.type not in ("regular", "none")
