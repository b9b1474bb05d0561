"""A MusicXML score's parts, put side by side as a piece."""

from collections import defaultdict
from itertools import accumulate

from livestyle.files.formats import midi
from livestyle.files.formats.chord_symbols import ChordSymbol
from livestyle.files.formats.dynamics import Dynamic
from livestyle.files.formats.form import CLOSING, Sign
from livestyle.files.formats.limits import MAX_PIECE_NOTES, MAX_STAVES, Allowance, check_limit
from livestyle.files.formats.measures import Measure
from livestyle.files.formats.musicxml.document import sections
from livestyle.files.formats.musicxml.part import Part, PartMeasure, Syllable
from livestyle.files.formats.staves import Piece, Staff


def parse_musicxml(data: bytes, name: str, allowance: Allowance) -> Piece:
    piece, notes = Piece(name), 0
    parts: dict[str, Part] = defaultdict(lambda: Part(piece, allowance))
    for outer, inner in sections(data):
        if inner.tag == "score-part":
            parts[inner.get("id", "")].describe(inner)
        elif {outer.tag, inner.tag} == {"part", "measure"}:  # a timewise score has its parts in each measure
            part, measure = (outer, inner) if outer.tag == "part" else (inner, outer)
            parts[part.get("id", "")].read(inner, measure.get("number", ""))
            notes += len(parts[part.get("id", "")].measures[-1].heads)
            check_limit(notes, MAX_PIECE_NOTES, "notes in one piece")
        check_limit(len(parts), MAX_STAVES, "parts")

    columns: dict[int, list[PartMeasure]] = defaultdict(list)
    for each in parts.values():
        for index, written in enumerate(each.measures):
            columns[index].append(written)
    lengths = [_quarters(column) for column in columns.values()]
    for index, column in columns.items():
        opens = column[0].opens or (index > 0 and columns[index - 1][0].closes)
        if lengths[index]:
            ending = any(written.ending for written in column)
            piece.measures.append(Measure(lengths[index], column[0].meter, opens, ending))
    starts = list(accumulate(lengths, initial=0.0))
    for each in parts.values():
        piece.staves += _staves(each, starts, piece)
        check_limit(len(piece.staves), MAX_STAVES, "staves")
    return piece


def _quarters(column: list[PartMeasure]) -> float:
    """Return the length of a measure across all parts, so that a wrong length in one part moves no other."""
    bar_quarters = column[0].meter.bar_quarters if column[0].meter else 0.0
    # A whole-bar rest says nothing of a pickup's length.
    lengths = [measure.quarters for measure in column if measure.heads] or [m.quarters for m in column]
    has_cadenza = max(lengths) >= 1.5 * bar_quarters
    if not has_cadenza and any(abs(length - bar_quarters) < 0.01 for length in lengths):
        return bar_quarters
    return max(lengths) or bar_quarters


def _staves(part: Part, starts: list[float], piece: Piece) -> list[Staff]:
    """Return a part's staves, from the top. Its tempos and signs, which are for all parts, go to `piece`."""
    heads = [(start, head) for start, m in zip(starts, part.measures, strict=False) for head in m.heads]
    drums = part.clefs == {"percussion"} or all(head.is_unpitched for _, head in heads)
    numbers = sorted({head.staff for _, head in heads}) or [1]
    staves = {number: Staff(part.name, drums, part.program) for number in numbers}
    for start, head in heads:
        if head.is_unpitched and not drums:
            piece.tell("its spoken or tapped notes, which have no pitch, are left out")
        else:
            staves[head.staff].add_note(
                head.pitch, start + head.onset, start + head.end, tied=head.tied, velocity=head.velocity
            )
    top = staves[numbers[0]]
    dynamics: list[tuple[float, int, Dynamic]] = []
    for start, end, measure in zip(starts, starts[1:], part.measures, strict=False):
        for offset, number, mark in measure.marks:
            at = min(start + offset, end)
            if isinstance(mark, Sign):
                piece.signs.append(mark._replace(quarters=end if mark.kind in CLOSING else at))
            elif isinstance(mark, ChordSymbol):
                top.chords.append((at, mark))
            elif isinstance(mark, Syllable):
                staves.get(number, top).words.append((at, *mark))
            elif isinstance(mark, bytes):
                (piece.tempos if mark[:2] == midi.TEMPO else top.keys).append((at, mark))
            else:
                dynamics.append((at, number, mark))
    part.allowance.use(marks=len(dynamics) * (len(staves) - 1))
    for number, staff in staves.items():
        # A piano's dynamics are for both hands, unless the other hand has its own at that moment.
        others = [(at, mark) for at, owner, mark in dynamics if owner != number and mark != "accent"]
        staff.dynamics = others + [(at, mark) for at, owner, mark in dynamics if owner == number]
        staff.keys = top.keys
    return list(staves.values())
