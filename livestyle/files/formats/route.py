"""The way through a written piece, with its repeats played out, and what is met along that way.

A time passes through three clocks, all in pulses. *Written* time runs through the measures as they stand on
the page, *played* time through them in the order of playing, and *placed* time adds the rests that keep
short measures on the bar lines.
"""

import math
import sys
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.formats.dynamics import UNMARKED_VELOCITY, velocities
from livestyle.files.formats.form import play_order
from livestyle.files.formats.limits import MAX_BARS, MAX_PIECE_NOTES, Allowance, check_limit
from livestyle.files.formats.measures import QUARTER_PULSES, Measure, lay_out
from livestyle.files.formats.staves import Piece, Staff
from livestyle.music.meter import Meter

_CHORD_LOUDNESS = 0.75  # of the melody's velocity

Value = TypeVar("Value")
Row = list[int]  # pitch, velocity, onset and end


def _pulses(quarters: float) -> int:
    return round(quarters * QUARTER_PULSES)


class _Run(NamedTuple):
    """Measures that are played one after another, with no jump."""

    start: int  # in written time, as is the end
    end: int
    shift: int  # from written time to played


class Route:
    """Making one counts the piece's bars and notes against the file's limits, before any note is built."""

    def __init__(self, piece: Piece, allowance: Allowance, *, repeats: bool) -> None:
        """Without `repeats`, each measure comes once, as written."""
        if not any(staff.notes for staff in piece.staves):
            raise LivestyleError("has no notes")
        self.piece, self._allowance, self._note_count = piece, allowance, 0
        measures = _covering(piece)
        line_quarters = list(accumulate((measure.quarters for measure in measures), initial=0.0))
        check_limit(line_quarters[-1] / 4, MAX_BARS, "bars")
        order: Sequence[int] = range(len(measures))
        if repeats and (piece.signs or piece.parts):
            order = play_order(piece.signs, line_quarters, piece.parts, piece.tell)
            measures = [_as_played(measures[n], n != before + 1) for before, n in pairwise([-1, *order])]
        # The reader has counted the written measures. Very long ones count as the bars that they fill.
        bars = max(sum(measure.quarters for measure in measures) / 8, len(measures))
        allowance.use(bars=max(bars - len(line_quarters) + 1, 0))
        self._order, self._written = order, list(map(_pulses, line_quarters))
        self._played = list(accumulate((self._written[n + 1] - self._written[n] for n in order), initial=0))
        self._placed, self.meters = lay_out(measures)
        jumps = [at for at in range(len(order)) if not at or order[at] != order[at - 1] + 1]
        self._runs = [
            _Run(
                start := self._written[order[at]], self._written[order[end - 1] + 1], self._played[at] - start
            )
            for at, end in pairwise([*jumps, len(order)])
        ]
        onsets = sorted(_pulses(note.onset) for staff in piece.staves for note in staff.notes)
        self._use_notes(sum(len(indices) for _, indices in self._slices(onsets)))
        if repeats and piece.has_ornaments:
            piece.tell("its grace notes and ornaments are left out")

    def placed(self, played: int) -> int:
        measure = max(bisect_right(self._played, played) - 1, 0)
        return played - self._played[measure] + self._placed[measure]

    def _slices(self, pulses: Sequence[int]) -> list[tuple[_Run, range]]:
        """Return, for each run, the indices of those of these sorted written times that lie in it."""
        return [
            (run, range(bisect_left(pulses, run.start), bisect_left(pulses, run.end))) for run in self._runs
        ]

    def _use_notes(self, count: int) -> None:
        self._note_count += count
        check_limit(self._note_count, MAX_PIECE_NOTES, "notes in one piece")
        self._allowance.use(notes=count)

    def notes(self, staff: Staff) -> list[Row]:
        """Return a staff's notes in played time and in order, with tied ones joined."""
        notes = sorted(staff.notes)
        onsets = [_pulses(note.onset) for note in notes]
        marked = velocities(staff.dynamics, onsets)
        rows: list[Row] = []
        ties: dict[tuple[int, int], Row] = {}  # the rows that go on, by pitch and end
        for run, indices in self._slices(onsets):
            cut = sys.maxsize if run is self._runs[-1] else run.end  # a note does not ring on past a jump
            for index in indices:
                _, end_quarters, pitch, tied, velocity = notes[index]
                onset, end = onsets[index] + run.shift, min(_pulses(end_quarters), cut) + run.shift
                if row := ties.pop((pitch, onset), None):
                    row[3] = end
                else:
                    rows.append(row := [pitch, velocity or marked[index], onset, max(end, onset + 1)])
                if tied:
                    ties[pitch, end] = row
        return rows

    def _met(self, marks: Iterable[tuple[float, Value]], *, restate: bool) -> Iterator[tuple[int, Value]]:
        """Marks in played time. With `restate`, each jump also meets the one in force where it lands."""
        by_pulse = {max(_pulses(quarters), 0): value for quarters, value in marks}
        pulses = sorted(by_pulse)
        for run, indices in self._slices(pulses) if pulses else ():
            self._allowance.use(notes=len(indices))  # each costs about as much as a note
            if restate and indices.start and run.start not in by_pulse:
                yield run.start + run.shift, by_pulse[pulses[indices.start - 1]]
            yield from ((pulses[index] + run.shift, by_pulse[pulses[index]]) for index in indices)

    def settings(self, marks: list[tuple[float, bytes]]) -> list[midi.Event]:
        """Return the events for tempos or key signatures, each of which holds until the next."""
        if marks and marks[0][1][:2] == midi.TEMPO and min(marks)[0] > 0:  # for a jump back to the start
            marks = [(0.0, midi.tempo_message(midi.DEFAULT_QUARTER_SECONDS)), *marks]
        met = [(0, b""), *self._met(marks, restate=True)]
        return [
            (at and self.placed(at), event) for (_, before), (at, event) in pairwise(met) if event != before
        ]

    def words(self, staff: Staff) -> list[midi.Event]:
        """Return the first verse, and on each repeat of a measure its next verse, if it has one."""
        verses: dict[int, dict[int, list[tuple[int, str]]]] = defaultdict(lambda: defaultdict(list))
        for quarters, verse, text in staff.words:
            measure = bisect_right(self._written, _pulses(quarters)) - 1
            verses[measure][verse].append((_pulses(quarters) - self._written[measure], text[:200]))
        events, visits = [], Counter[int]()
        for placed, measure in zip(self._placed, self._order if verses else (), strict=False):
            if measure in verses:
                sung = verses[measure][sorted(verses[measure])[visits[measure] % len(verses[measure])]]
                self._allowance.use(notes=len(sung))
                events += [(placed + at, midi.LYRIC + text.encode(errors="replace")) for at, text in sung]
                visits[measure] += 1
        return events

    def block_chords(self, staves: list[Staff], melody: list[Row]) -> list[Row]:
        """Return each chord symbol below the melody, struck again in every measure until the next symbol."""
        written = [chord for staff in staves for chord in staff.chords]
        symbols = dict(self._met(reversed(written), restate=False))  # of two at once, the first is played
        strikes = sorted({*symbols, *self._played}) if symbols else []
        onsets = [onset for _, _, onset, _ in melody]
        rows, symbol = [], None
        for start, end in pairwise(strikes):
            if symbol := symbols.get(start, symbol):
                # From the note that is sounding, or that sounded last.
                above = melody[max(bisect_right(onsets, start) - 1, 0) : bisect_left(onsets, end)]
                pitches = symbol.pitches(min((row[0] for row in above), default=60))
                velocity = math.ceil(_CHORD_LOUDNESS * (above[0][1] if above else UNMARKED_VELOCITY))
                self._use_notes(len(pitches))
                rows += [[pitch, velocity, start, end] for pitch in pitches]
        return rows


def _covering(piece: Piece) -> list[Measure]:
    """Return the piece's measures, with whole bars added for any staff that goes on longer."""
    total = sum(measure.quarters for measure in piece.measures)
    beyond = max((n.end for s in piece.staves for n in s.notes if n.onset > total - 1e-3), default=0) - total
    meter = piece.measures[-1].meter if piece.measures else None
    bar_quarters = (meter or Meter()).bar_quarters
    more = [Measure(math.ceil(beyond / bar_quarters) * bar_quarters, meter)] if beyond > 1e-3 else []
    return piece.measures + more


def _as_played(measure: Measure, follows_jump: bool) -> Measure:
    """Played out, an ending follows on from the measure before it, and a jump may land on a pickup."""
    return Measure(measure.quarters, measure.meter, (measure.opens or follows_jump) and not measure.ending)
