"""Shows the harmony tracker the notes of all the parts and of the accompaniment, beat by beat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.input.bars import InputBar
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.line_reader import ticks_into
from livestyle.engine.input.pedals import Sustain
from livestyle.harmony.tracker import Beat, Harmony, HarmonyState, Sound, bar_beats, hear
from livestyle.music.key import Key
from livestyle.music.presses import Press

_MAX_SOUNDS = 512  # a flood has no harmony to find


class Voiced(NamedTuple):
    """The pitched notes of one bar."""

    bar: InputBar
    melody: Sequence[Press]
    accompaniment: Sequence[Press]


class HarmonyReader:
    def __init__(self, sustain: Sustain, bends: Bends) -> None:
        self._sustain, self._bends = sustain, bends
        self.state = HarmonyState()
        self.unsettled: Sequence[Harmony] = ()
        self._line_tick = 0  # of the first bar that is not settled
        self._settled: list[Harmony] = []  # the beats from there on
        self._held: list[
            tuple[Press, InputBar, int, bool]
        ] = []  # from earlier bars, each with its bar's tick

    def read(
        self, bars: Sequence[Voiced], now: float, settle_until: float, locked: Key | None
    ) -> list[tuple[Harmony, ...]]:
        """Return the harmony of each bar's beats, as far as they have begun."""
        beats: list[Beat] = []
        counts, settle, line_tick, notes = [], 0, self._line_tick, list(self._held)
        for bar, melody, accompaniment in bars:
            now_ticks = line_tick + ticks_into(bar, now)
            end_tick = line_tick + ticks_into(bar, min(bar.end, now))
            own = [beat for beat in bar_beats(bar.meter, line_tick) if beat.start_tick <= end_tick]
            settled_tick = line_tick + ticks_into(bar, min(settle_until, now, bar.end))
            is_over = bar.end <= min(settle_until, now) + 1e-6
            settle += len(own) if is_over else len([beat for beat in own if beat.end_tick <= settled_tick])
            notes += [(press, bar, line_tick, True) for press in melody]
            notes += [(press, bar, line_tick, False) for press in accompaniment]
            beats += own
            counts.append(len(own))
            line_tick += bar.meter.bar_ticks
        done = len(self._settled)
        if beats := beats[done:]:
            sounds = [self._sound(*note, now) for note in notes[-_MAX_SOUNDS:]]
            settle = max(settle - done, 0)
            heard, self.state = hear(self.state, beats, sounds, now_ticks, settle, locked)
            self._settled += heard[:settle]
            self.unsettled = heard[settle:]
        else:
            self.unsettled = ()
        every, first, found = [*self._settled, *self.unsettled], 0, []
        for count in counts:
            found.append(tuple(every[first : first + count]))
            first += count
        return found

    def settle(self, voiced: Voiced, beats: int) -> None:
        """Forget the oldest bar, but for its notes that sound on."""
        bar, tick, sounds_until = voiced.bar, self._line_tick, self._sustain.sounds_until
        notes = [(press, bar, tick, True) for press in voiced.melody]
        notes += [(press, bar, tick, False) for press in voiced.accompaniment]
        self._held = [note for note in (*self._held, *notes) if sounds_until(note[0]) > bar.end][
            -_MAX_SOUNDS:
        ]
        self._line_tick += bar.meter.bar_ticks
        del self._settled[:beats]

    def _sound(self, press: Press, bar: InputBar, line_tick: int, melody: bool, now: float) -> Sound:
        end = (math.inf if press.end is None else press.end) if melody else self._sustain.sounds_until(press)
        end_ticks = end if end == math.inf else line_tick + ticks_into(bar, end)
        pitch = self._bends.sounding_pitch(press, now)
        return Sound(line_tick + ticks_into(bar, press.onset), end_ticks, pitch, melody)
