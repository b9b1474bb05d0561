"""Describes a span to the restyler: the played notes, and the harmony and the pedal under each tick."""

from collections.abc import Callable, Container
from itertools import pairwise

from livestyle.engine.playback.grid import Heard
from livestyle.engine.playback.view import View
from livestyle.harmony.tracker import Tonality
from livestyle.music.chords import Backing
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.hearing import Hearing
from livestyle.restyle.line import GridNote
from livestyle.restyle.span import Span


def span_of(
    view: View, heard: Heard, channel: int, rubs: Container[int], hearing: Callable[[Tonality], Hearing]
) -> Span:
    """`channel` is the melody's, and `hearing` says what a key means to its restyler."""
    backing: list[Backing] = []
    start, stop = view.start_tick, view.heard_tick
    lines = pairwise(heard.bar_lines)
    beats = [tick for line, end in lines for tick in range(line, end, BEAT_TICKS) if start < tick < stop]
    for tick, end in pairwise([start, *beats, stop]):
        backing += [_backing(view, tick)] * (end - tick)
    return Span(
        start,
        view.due_tick,
        stop,
        heard.bar_lines,
        heard.places,
        heard.played
        if view.backing_ahead is None
        else [_on_later_chord(view, note) for note in heard.played],
        hearing(tonality_of(view) or _first_guess(heard.played[-1].pitch)),
        backing,
        [tick in rubs for tick in range(start, stop)] if rubs else [False] * (stop - start),
        _pedal(view, channel),
        view.quarter_seconds / view.bars[0].bar.meter.quarter_ticks,
    )


def tonality_of(view: View) -> Tonality | None:
    """Return the key of what is due. Before the first note, that is the key of what is in sight."""
    return view.harmony(view.due_tick - 1).tonality or view.harmony(view.heard_tick).tonality


def _backing(view: View, tick: int) -> Backing:
    """Return the harmony that a tick's answer will sound with.

    That is its own, unless the chords come from a backing track, which will have moved on by then.
    """
    if view.backing_ahead is not None:
        chord = view.listener.chord_at(view.quarters(tick) + view.backing_ahead)
        if chord:
            return Backing(chord, chord.pitch_class_bits)
    return view.harmony(tick).backing


def _on_later_chord(view: View, note: GridNote) -> GridNote:
    """Return a note of its own chord as the nearest note of the chord that it will be heard over."""
    if note.tick < view.start_tick - BEAT_TICKS:
        return note
    own, later = view.harmony(note.tick).backing.chord, _backing(view, note.tick).chord
    if not (own and later) or note.pitch % 12 not in own.pitch_classes:
        return note
    near = [note.pitch + move for move in (0, -1, 1, -2, 2) if 0 <= note.pitch + move < 128]
    return note._replace(
        pitch=next((pitch for pitch in near if pitch % 12 in later.pitch_classes), note.pitch)
    )


def _first_guess(pitch: int) -> Tonality:
    """With no delay, the first note must be answered before it has told anything of the key."""
    return Tonality(Key(pitch % 12), 0.0, frozenset([pitch % 12]))


def _pedal(view: View, channel: int) -> list[bool]:
    sustain, ticks = view.listener.sustain, range(view.start_tick, view.heard_tick)
    if not sustain.is_used(channel):
        return [False] * len(ticks)
    # A pianist changes the pedal just after a note, and it then holds that note.
    times = [view.quarters(tick + 3) - view.replayed_quarters for tick in ticks]
    return [sustain.down_until(channel, time) > time for time in times]
