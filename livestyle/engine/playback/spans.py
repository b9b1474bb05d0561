"""Describes a span to the restyler: the played notes, and the harmony and the pedal under each tick."""

from collections.abc import Callable

from livestyle.engine.playback.grid import Heard
from livestyle.engine.playback.view import View
from livestyle.harmony.tracker import Tonality
from livestyle.music.chords import Backing
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.key_tracker import Hearing
from livestyle.restyle.span import Span


def span_of(view: View, heard: Heard, channel: int, hearing: Callable[[Tonality], Hearing]) -> Span:
    """`channel` is the melody's, and `hearing` says what a key means to its restyler."""
    backing: list[Backing] = []
    tonality, tick = None, view.start_tick
    for line, next_line in zip(heard.bar_lines, heard.bar_lines[1:], strict=False):
        while tick < min(next_line, view.heard_tick):
            beat_end = min(tick + BEAT_TICKS - (tick - line) % BEAT_TICKS, next_line, view.heard_tick)
            harmony = view.harmony(tick)
            backing += [harmony.backing] * (beat_end - tick)
            if tonality is None or tick < view.due_tick:
                tonality = harmony.tonality or tonality
            tick = beat_end
    return Span(
        view.start_tick,
        view.due_tick,
        view.heard_tick,
        heard.bar_lines,
        heard.places,
        heard.played,
        hearing(tonality or _first_guess(heard.played[-1].pitch)),
        backing,
        [False] * len(backing),
        _pedal(view, channel),
        view.quarter_seconds / view.bars[0].bar.meter.quarter_ticks,
    )


def _first_guess(pitch: int) -> Tonality:
    """With no delay, the first note must be answered before it has told anything of the key."""
    return Tonality(Key(pitch % 12), 0.0, frozenset([pitch % 12]))


def _pedal(view: View, channel: int) -> list[bool]:
    sustain, ticks = view.listener.sustain, range(view.start_tick, view.heard_tick)
    if not sustain.is_used(channel):
        return [False] * len(ticks)
    # A pianist changes the pedal just after a note, and it then holds that note.
    times = [view.quarters(tick + 3) for tick in ticks]
    return [sustain.down_until(channel, time) > time for time in times]
