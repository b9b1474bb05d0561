"""The elastic method on one stretch of music: tells the compiled decoder about the source and the style."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.elastic import Decoder
from livestyle.kernels.figures import FAMILIES
from livestyle.models.habits import Habits, Table
from livestyle.models.torus import Torus
from livestyle.music.key import SCALES
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.key_tracker import Hearing
from livestyle.restyle.line import LONG_AGO_TICKS, PAUSE_TICKS, REST_TICKS, GridNote, Step
from livestyle.restyle.prices import FUNCTION_WEIGHT, HABITS_WEIGHT, TORUS_WEIGHT
from livestyle.restyle.tables import KEPT_TABLES, log_transition
from livestyle.restyle.transfer import Transfer

SHORTEST_ORNAMENT_SECONDS = 0.09
BEAM_NATS = 16.0
PATHS_A_BEAT = 100  # bounds the work: a style that uses more of the beat's ticks tries fewer paths at each
RARE_PLACE_SHARE = 0.015  # no note is moved to a part of the beat that the style uses less than this
FOLLOW_DENSITY = 0.45  # twice as many played notes ask for 2 ** this as many restyled ones
SHUNNED_SHARE = 0.04
_HISTORY_STEPS = 8


class Window(NamedTuple):
    """A stretch to decode, and what is known around it."""

    start_tick: int
    places: NDArray[np.int32]  # one for each tick
    played: Sequence[GridNote]  # from the last note before the stretch's reach to its end
    line: Sequence[Step]  # what has been restyled before it
    echoes: NDArray[np.int32]  # see the decoder for this and the next
    stale: list[bool]


class Aim(NamedTuple):
    """What a bar is to become."""

    hearing: Hearing
    transfer: Transfer
    habits: Habits
    weights: Table  # the habits' own, as steered for this tune
    prices: dict[str, float]
    gap_ticks: float  # the mean wanted
    tick_seconds: float

    @property
    def signature(self) -> int:
        return (self.hearing.key.tonic + self.transfer.signature_rise) % 12


def wanted_gap_ticks(habits: Habits, notes_per_beat: float) -> float:
    """A busy tune comes out as a busy one of its new style, and a plain tune as a plain one."""
    sparse, dense = habits.notes_per_beat.tolist()
    usual = (sparse * dense) ** 0.5
    return BEAT_TICKS / min(max(usual * (notes_per_beat / usual) ** FOLLOW_DENSITY, sparse), dense)


def decode(window: Window, aim: Aim, seed: int) -> list[Step]:
    start, played, recent = window.start_tick, window.played, window.line[-_HISTORY_STEPS:]
    spent = max([step.match for step in recent if step.match is not None], default=None)
    line = decoder(aim.transfer.torus, aim.habits).decode(
        aim.prices,
        _setting(aim, seed),
        aim.weights,
        _sources(played, start, start + len(window.places), aim),
        _function_scores(played, aim),
        window.places,
        window.echoes,
        window.stale,
        [
            (max(s.tick - start, -LONG_AGO_TICKS), s.pitch, s.place, -(s.match is None), s.tension)
            for s in recent
        ],
        0 if spent is None else len([note for note in played if note.tick <= spent]),
    )
    places = window.places.tolist()
    return [
        Step(pitch, places[tick], start + tick, played[match].tick if match >= 0 else None, tension)
        for tick, pitch, match, tension in line
    ]


@lru_cache(maxsize=KEPT_TABLES)
def decoder(torus: Torus, habits: Habits) -> Decoder:
    # The chance of a gap of g or more. Column 0 stands for the longest, so it is summed from there.
    gaps = np.roll(np.exp(habits.log_rhythm).mean(axis=1), -1, axis=1)
    waits = np.roll(np.log(np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1] + 1e-30), 1, axis=1)
    by_beat = habits.places.reshape(-1, BEAT_TICKS)
    usable = by_beat.sum(axis=0) >= RARE_PLACE_SHARE
    return Decoder(
        log_transition(torus),
        torus.log_initial,
        HABITS_WEIGHT * habits.log_rhythm,
        HABITS_WEIGHT * habits.log_contour,
        np.ascontiguousarray((TORUS_WEIGHT + HABITS_WEIGHT) * waits),
        np.tile(usable, len(by_beat)).astype(np.uint8),
        PATHS_A_BEAT // max(int(usable.sum()), 4),
        BEAM_NATS,
    )


def _setting(aim: Aim, seed: int) -> dict[str, float]:
    tonic, scale = aim.hearing.key.tonic, aim.transfer.scale
    home = aim.hearing.home if scale is None else {(tonic + degree) % 12 for degree in scale}
    home_bits = sum([1 << pitch_class for pitch_class in home])
    return {
        "tonic": (tonic + aim.transfer.rise) % 12,
        "signature": aim.signature,
        "home": home_bits,
        "allowed": home_bits | (0 if scale else _chromatic_bits(aim.signature)),
        "shunned": _shunned_bits(aim),
        "shortest_ticks": min(int(SHORTEST_ORNAMENT_SECONDS / aim.tick_seconds) + 1, BEAT_TICKS),
        "gap_ticks": aim.gap_ticks,
        "seed": seed & 0xFFFFFFFF,
    }


@cache
def _chromatic_bits(signature: int) -> int:
    """Only these may be foreign notes. A note of the key that the player has altered would be a wrong one."""
    return sum(1 << (signature + degree) % 12 for degree in range(12) if degree not in SCALES["major"])


def _shunned_bits(aim: Aim) -> int:
    """The notes of the key that the style does without, as a pentatonic one does two."""
    if aim.transfer.scale:  # the preset has said which it wants
        return 0
    shares, signature = aim.habits.shares[FAMILIES["degree"]].tolist(), aim.signature
    return sum(
        [1 << (signature + degree) % 12 for degree in SCALES["major"] if shares[degree] < SHUNNED_SHARE]
    )


def _sources(
    played: Sequence[GridNote], start_tick: int, stop_tick: int, aim: Aim
) -> list[tuple[int, int, int, int, int, float]]:
    """For each played note: how much of its time may be ornamented, and how much it matters."""
    shunned = _shunned_bits(aim)
    rows = []
    for note, next_tick in zip(played, [*[later.tick for later in played[1:]], stop_tick + 2], strict=True):
        gap_ticks = next_tick - note.tick
        fill_ticks, breath_ticks = gap_ticks, 0
        if gap_ticks >= PAUSE_TICKS:
            fill_ticks, breath_ticks = min(gap_ticks // 2, PAUSE_TICKS), BEAT_TICKS
        if next_tick - note.sounds_until >= REST_TICKS:
            fill_ticks = min(fill_ticks, max(3, int((note.sounds_until - note.tick) / 2 + 0.75)))
        weight = 0.3 + min(gap_ticks, PAUSE_TICKS) / BEAT_TICKS
        give_semitones = shunned >> note.pitch % 12 & 1
        tick = max(note.tick - start_tick, -LONG_AGO_TICKS)
        rows.append(
            (
                tick,
                note.pitch,
                tick + fill_ticks,
                breath_ticks,
                give_semitones,
                weight if note.place % BEAT_TICKS else 1.2 * weight,
            )
        )
    return rows


def _function_scores(played: Sequence[GridNote], aim: Aim) -> Table:
    """The refined edit model's liking for each degree, beside leaving the note alone."""
    if aim.transfer.functions is None or aim.transfer.scale is not None:
        return np.zeros((len(played), 12), np.float32)
    degrees = [(note.pitch - aim.hearing.key.tonic) % 12 for note in played]
    ratios = aim.transfer.functions.log_ratios(degrees)
    ratios -= ratios[np.arange(len(degrees)), degrees, None]
    return ratios * np.float32(FUNCTION_WEIGHT * aim.hearing.certainty)
