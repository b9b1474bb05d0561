"""MusicXML and kern, parsed by music21."""

import io
import re
import zipfile
from typing import Any, cast
from xml.etree import ElementTree

from music21 import bar, converter, harmony, key, note, spanner, stream, tempo
from music21.musicxml import xmlToM21

from livestyle.errors import LivestyleError
from livestyle.files import midi
from livestyle.files.limits import MAX_UNPACKED_BYTES, MAX_WRITTEN_NOTES, MAX_XML_TAGS, check_limit
from livestyle.files.staves import Measure, Staff, written_score
from livestyle.music.meter import Meter


def parse_musicxml(data: bytes, name: str) -> midi.Score:
    root = _xml(_unpack(data) if data.startswith(b"PK") else data)
    if root.tag != "score-partwise":
        raise LivestyleError(f"is not a partwise MusicXML score: it starts with <{root.tag[:40]}>")
    check_limit(len(root.findall("part/measure/note")), MAX_WRITTEN_NOTES, "notes and rests")
    check_limit(len(root.findall("part/measure")), MAX_WRITTEN_NOTES, "measures")
    _check_meters(" ".join(beats.text or "" for beats in root.iter("beats")))
    importer = cast(Any, xmlToM21).MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)  # the only stream to which it adds a piano's staves
    return _score(importer.stream.toSoundingPitch(), name)


def parse_kern(data: bytes, name: str) -> midi.Score:
    text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines())
    if "**kern" not in text:
        raise LivestyleError("has no **kern spine")
    check_limit(sum(word[0].isdigit() for word in text.split()), MAX_WRITTEN_NOTES, "notes and rests")
    _check_meters(" ".join(re.findall(r"\*M(\d+)/", text)))
    parsed = converter.parseData(text, format="humdrum")
    if isinstance(parsed, stream.Opus):
        raise LivestyleError("holds several kern pieces; save each in a file of its own")
    return _score(parsed, name)


def _xml(data: bytes) -> ElementTree.Element:
    check_limit(data.count(b"<"), MAX_XML_TAGS, "XML tags")
    return ElementTree.fromstring(data)


def _check_meters(numerators: str) -> None:
    """music21 would build a bar of a million beats."""
    check_limit(max(map(int, re.findall(r"\d+", numerators)), default=0), 128, "beats in a bar")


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
    staves = [_staff(part) for part in parts]
    tempos = {mark.offset: mark.getQuarterBPM() for mark in parsed.flatten()[tempo.MetronomeMark]}
    staves[0].marks += [(float(at), midi.tempo_message(60 / bpm)) for at, bpm in tempos.items() if bpm]
    return written_score(name, staves, _measures(parts[0], parsed.spannerBundle))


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
    # In kern, a pickup stands before the first measure.
    starts: dict[float, Any] = {0.0: None} | {float(measure.offset): measure for measure in written}
    ends = [*list(starts)[1:], float(part.highestTime)]
    measures, meter, closed = [], None, False
    for (start, measure), end in zip(starts.items(), ends, strict=True):
        if start in signatures:
            meter = Meter(signatures[start].numerator, signatures[start].denominator)
        opens = closed or _is_heavy(measure and measure.leftBarline)
        closed = _is_heavy(measure and measure.rightBarline)
        if end > start:
            measures.append(Measure(end - start, meter, opens, id(measure) in endings))
    return measures


def _is_heavy(line: object) -> bool:
    return isinstance(line, bar.Barline) and line.type not in ("regular", "none")
