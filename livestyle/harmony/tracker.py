"""Hears the chord and the key of each beat, from a melody, an accompaniment or both.

`hear` is one stage of the engine. It is given the beats since the last settled one, answers for all of
them, and remembers only those that it is told to settle. The others are given again with the next call,
when more is known. ext/harmony.pyx describes the models.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from livestyle.harmony.tables import MODES, NUMBERED_CHORDS, listener
from livestyle.kernels.harmony import fresh_memory
from livestyle.music.chords import Backing
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.notes import Melody

REMEMBERED_BEATS = 512  # enough to reach back from a song's second chorus to its first
_STRETCH_BEATS, _AHEAD_BEATS = 512, 64  # of a whole song

_KEYS = [(Key(tonic, mode == "minor"), mode == "blues") for mode in MODES for tonic in range(12)]


class Sound(NamedTuple):
    """A pitched note for as long as it sounds, under a key or a pedal. Ticks count as the beats' do."""

    onset_ticks: float
    end_ticks: float  # math.inf while it still sounds
    pitch: int
    melody: bool  # False for the accompaniment


SoundFields = tuple[float, float, int, bool]  # a plain tuple will do for a `Sound`, and is quicker to make


class Beat(NamedTuple):
    """One beat. Its ticks run on from bar to bar, so that a gap between beats counts as silence."""

    start_tick: float
    end_tick: float
    number: int  # in its bar, from 0
    bar_beats: int


class Tonality(NamedTuple):
    key: Key
    certainty: float  # that the key signature is right
    home: frozenset[int]  # the pitch classes that will not sound foreign now
    blues: bool = False  # a blues is a major key in which the minor third and seventh are at home too


class Harmony(NamedTuple):
    """What was heard in one beat."""

    backing: Backing
    tonality: Tonality | None  # None until a note has sounded or a key is locked


class HarmonyState(NamedTuple):
    """What a stream remembers of its settled beats. `HarmonyState()` starts one."""

    memory: bytes = fresh_memory()
    chords: bytes = b""  # the latest beats' chords, as indices into NUMBERED_CHORDS, for forecasts


def hear(
    state: HarmonyState,
    beats: Sequence[Beat],
    sounds: Iterable[SoundFields],
    now_ticks: float,
    settle: int,
    locked: Key | None = None,
) -> tuple[list[Harmony], HarmonyState]:
    """Return the harmony of each beat, and the state after the first `settle` of them.

    `sounds` are all that sound in the beats, in any order. Nothing after `now_ticks` is used, so the last
    beat may be only partly heard. Its answer is then the chord that is sounding now.
    """
    locked_number = -1 if locked is None else 12 * locked.minor + locked.tonic
    rows, memory = listener().hear(state.memory, beats, sorted(sounds), now_ticks, settle, locked_number)
    heard = [
        Harmony(
            _backing(chord, bits),
            None if key < 0 else Tonality(_KEYS[key][0], certainty, _pitch_classes(home), _KEYS[key][1]),
        )
        for chord, bits, key, certainty, home in rows
    ]
    if not settle:
        return heard, state
    chords = state.chords + bytes([row[0] % len(NUMBERED_CHORDS) for row in rows[:settle]])
    return heard, HarmonyState(memory, chords[-REMEMBERED_BEATS:])


def hear_song(sounds: Sequence[Sound], meter: Meter, locked: Key | None = None) -> list[Harmony]:
    """Return the harmony of every beat of a song's bars, each judged with what follows it in view.

    Tick 0 is a downbeat. `beat_index` says which entry a tick falls in.
    """
    beats, waiting = song_beats(sounds, meter), sorted(sounds, reverse=True)
    found: list[Harmony] = []
    state, sounding = HarmonyState(), []
    # A stretch at a time, so that the kernel's memory and time do not grow faster than the song.
    for first in range(0, len(beats), _STRETCH_BEATS):
        view = beats[first : first + _STRETCH_BEATS + _AHEAD_BEATS]
        while waiting and waiting[-1].onset_ticks < view[-1].end_tick:
            sounding.append(waiting.pop())
        sounding = [sound for sound in sounding if sound.end_ticks > view[0].start_tick]
        heard, state = hear(state, view, sounding, math.inf, min(_STRETCH_BEATS, len(view)), locked)
        found += heard[:_STRETCH_BEATS]
    return found


def melody_keys(melody: Melody) -> list[Key]:
    """Return the key at each note of a bare melody, judged with what follows it in view."""
    heard = hear_song(melody_sounds(melody), melody.meter)
    keys = [harmony.tonality and harmony.tonality.key for harmony in heard]
    first = next(filter(None, keys), Key(0))
    return [keys[beat_index(tick, melody.meter)] or first for tick in melody.onset_ticks.tolist()]


def melody_sounds(melody: Melody) -> list[Sound]:
    rows = zip(
        melody.onset_ticks.tolist(), melody.length_ticks.tolist(), melody.pitches.tolist(), strict=True
    )
    return [Sound(onset, onset + length, pitch, True) for onset, length, pitch in rows]


def bar_beats(meter: Meter, start_tick: float, until_tick: float = math.inf) -> list[Beat]:
    """Return the beats of the bar that starts at `start_tick`, as far as they have begun by `until_tick`.

    The last beat is short in a meter such as 7/8.
    """
    return [
        Beat(start_tick + start, start_tick + end, number, count)
        for start, end, number, count in _beats(meter.bar_ticks)
        if start_tick + start <= until_tick
    ]


@cache
def _beats(bar_ticks: int) -> list[Beat]:
    starts = range(0, bar_ticks, BEAT_TICKS)
    return [
        Beat(tick, min(tick + BEAT_TICKS, bar_ticks), number, len(starts))
        for number, tick in enumerate(starts)
    ]


def song_beats(sounds: Sequence[Sound], meter: Meter) -> list[Beat]:
    """Return the beats of every bar from tick 0 to the last onset."""
    bars = int(max((sound.onset_ticks for sound in sounds), default=-1) // meter.bar_ticks) + 1
    return [beat for bar in range(bars) for beat in bar_beats(meter, bar * meter.bar_ticks)]


def beat_index(tick: float, meter: Meter) -> int:
    """Return the number of the beat that this tick falls in, counted from tick 0."""
    bar, within = divmod(int(tick), meter.bar_ticks)
    return bar * math.ceil(meter.bar_ticks / BEAT_TICKS) + within // BEAT_TICKS


@lru_cache(maxsize=1024)
def _backing(chord: int, bits: int) -> Backing:
    return Backing(NUMBERED_CHORDS[chord], bits)


@cache
def _pitch_classes(bits: int) -> frozenset[int]:
    return frozenset(pitch_class for pitch_class in range(12) if bits >> pitch_class & 1)
