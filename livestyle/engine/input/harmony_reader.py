"""Shows the harmony tracker the notes of all the parts and of the accompaniment, beat by beat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.input.bars import InputBar
from livestyle.engine.input.bends import Bends
from livestyle.engine.input.pedals import Sustain
from livestyle.harmony.tracker import Beat, Harmony, HarmonyState, SoundFields, bar_beats, hear
from livestyle.kernels.ticks import ticks_into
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
        self._held: list[tuple[Voiced, int]] = []  # what sounds on from earlier bars, with each bar's tick

    def read(
        self, bars: Sequence[Voiced], now: float, settle_until: float, locked: Key | None
    ) -> list[tuple[Harmony, ...]]:
        """Return the harmony of each bar's beats, as far as they have begun."""
        beats: list[Beat] = []
        sounds: list[SoundFields] = []
        counts, settle, line_tick, settle_until = [], 0, self._line_tick, min(settle_until, now)
        for voiced, tick in self._held:
            sounds += self._sounds(voiced, tick, now)
        for voiced in bars:
            bar = voiced.bar
            now_ticks = line_tick + ticks_into(bar, now)
            own = bar_beats(bar.meter, line_tick, min(now_ticks, line_tick + ticks_into(bar, bar.end)))
            if bar.end <= settle_until + 1e-6:
                settle += len(own)
            elif own:
                settled_tick = line_tick + ticks_into(bar, settle_until)
                settle += len([beat for beat in own if beat.end_tick <= settled_tick])
            if bar.presses:
                sounds += self._sounds(voiced, line_tick, now)
            beats += own
            counts.append(len(own))
            line_tick += bar.meter.bar_ticks
        done = len(self._settled)
        if beats := beats[done:]:
            settle = max(settle - done, 0)
            heard, self.state = hear(self.state, beats, sounds[-_MAX_SOUNDS:], now_ticks, settle, locked)
            self._settled += heard[:settle]
            self.unsettled = heard[settle:]
        else:
            self.unsettled = ()
        every, first, found = (*self._settled, *self.unsettled), 0, []
        for count in counts:
            found.append(every[first : first + count])
            first += count
        return found

    def settle(self, voiced: Voiced, beats: int) -> None:
        """Forget the oldest bar, but for its notes that sound on."""
        end, sounds_until, held = voiced.bar.end, self._sustain.sounds_until, []
        for (bar, melody, accompaniment), tick in (*self._held, (voiced, self._line_tick)):
            melody = [press for press in melody if sounds_until(press) > end][-_MAX_SOUNDS:]
            accompaniment = [press for press in accompaniment if sounds_until(press) > end][-_MAX_SOUNDS:]
            if melody or accompaniment:
                held.append((Voiced(bar, melody, accompaniment), tick))
        while sum([len(each.melody) + len(each.accompaniment) for each, _ in held[1:]]) >= _MAX_SOUNDS:
            del held[0]
        self._held = held
        self._line_tick += voiced.bar.meter.bar_ticks
        del self._settled[:beats]

    def _sounds(self, voiced: Voiced, line_tick: int, now: float) -> list[SoundFields]:
        """Return a bar's notes in the tracker's ticks.

        The pedal holds the accompaniment, but not the melody.
        """
        bar, melody, accompaniment = voiced
        presses = [*melody, *accompaniment]
        ends = [math.inf if press.end is None else press.end for press in melody]
        ends += map(self._sustain.sounds_until, accompaniment)
        pitches, count = self._bends.sounding_pitches(presses, now), len(melody)
        return [
            (
                line_tick + ticks_into(bar, press.onset),
                line_tick + ticks_into(bar, ends[i]),
                pitches[i],
                i < count,
            )
            for i, press in enumerate(presses)
        ]
