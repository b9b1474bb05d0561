"""The XML of a score, a measure at a time, so that a large file takes little memory."""

import io
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser, fromstring

from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import (
    MAX_MARKS,
    MAX_MEASURE_BYTES,
    MAX_UNPACKED_BYTES,
    MAX_WRITTEN_NOTES,
    MAX_XML_ELEMENTS,
    check_limit,
)

_CHUNK_BYTES = 2**16
_MARK_TAGS = (b"<words", b"<lyric", b"<harmony", b"<sound", b"<barline", b"<attributes")


def sections(data: bytes) -> Iterator[tuple[Element, Element]]:
    """Yield each grandchild of the root, such as a measure or a part-list entry, after its parent."""
    data = _checked(_unpacked(data) if data.startswith(b"PK") else data)
    parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
    path, unfinished_bytes = list[Element](), 0
    for at in range(0, len(data) + _CHUNK_BYTES, _CHUNK_BYTES):
        try:
            if at < len(data):
                parser.feed(data[at : at + _CHUNK_BYTES])
            else:
                parser.close()
            events = cast(list[tuple[str, Element]], list(parser.read_events()))
        except (ParseError, LookupError, ValueError) as error:  # the last two for an encoding
            raise LivestyleError(f"cannot be read: {error}") from error
        check_limit(unfinished_bytes, MAX_MEASURE_BYTES, "bytes in one measure")
        unfinished_bytes += _CHUNK_BYTES
        for event, element in events:
            if event == "start":
                if not path and element.tag not in ("score-partwise", "score-timewise"):
                    raise LivestyleError(f"is not a MusicXML score: it starts with <{element.tag[:40]}>")
                path.append(element)
                continue
            path.pop()
            if len(path) == 2:
                yield path[1], element
            if len(path) in (1, 2):
                del path[-1][:]
                unfinished_bytes = 0


def _checked(data: bytes) -> bytes:
    """Return the same XML, unless counting shows at once that it is past a limit."""
    plain = data.replace(b"\0", b"")  # so that UTF-16 is counted too
    check_limit(plain.count(b"<") - plain.count(b"</"), MAX_XML_ELEMENTS, "XML elements")
    check_limit(plain.count(b"</note>"), MAX_WRITTEN_NOTES, "notes and rests")
    check_limit(sum(map(plain.count, _MARK_TAGS)), MAX_MARKS, "words and signs")
    check_limit(plain.count(b"<direction") - plain.count(b"<direction-"), MAX_MARKS, "directions")
    if b"<!ENTITY" in plain:  # a few of these can swell to any size
        raise LivestyleError("declares XML entities, which MusicXML does not use; export it again")
    return data.lstrip(b" \t\r\n") if len(plain) == len(data) else data


def _unpacked(data: bytes) -> bytes:
    import zipfile
    import zlib

    def member(name: str, limit: int) -> bytes:
        entry = archive.getinfo(name)
        check_limit(entry.file_size, limit, "bytes when unpacked")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LivestyleError("is packed by a method that MusicXML does not allow")
        with archive.open(entry) as file:
            return file.read(entry.file_size)  # and no more, whatever is really there

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith("xml")]
            if "META-INF/container.xml" in names:
                container = fromstring(_checked(member("META-INF/container.xml", MAX_MEASURE_BYTES)))
                names = [root.get("full-path", "") for root in container.findall(".//{*}rootfile")]
            if not names:
                raise LivestyleError("is an archive with no score in it")
            return member(names[0], MAX_UNPACKED_BYTES)
    # A damaged archive raises all of these. RuntimeError is for one that is encrypted.
    except (
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise LivestyleError(f"cannot be read: {str(error)[:200] or 'it is cut short'}") from error


def number(text: str | None, default: float = 0.0) -> float:
    """Return the value of an element or an attribute, or `default` if it is missing or empty."""
    try:
        value = float(text) if text and text.strip() else default
    except ValueError:
        value = float("nan")
    if not abs(value) < 1e9:
        raise LivestyleError(f"has {str(text).strip()[:20]!r} where a number should be")
    return value
