"""The elastic method: what each edit costs, and what the decoder is told about the source.

The prices are the same for every style. What differs is in a style's `Habits`, which training
calibrates by running this very decoder.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.elastic import Decoder
from livestyle.models.habits import Habits, Table
from livestyle.models.torus import Torus
from livestyle.music.meter import BEAT_TICKS
from livestyle.restyle.keys import Hearing
from livestyle.restyle.line import PAUSE_TICKS, REST_TICKS, Played, Step
from livestyle.restyle.tables import KEPT_TABLES, log_transition
from livestyle.restyle.target import Licence, reluctance
from livestyle.restyle.transfer import Transfer

import os, json
P = dict(torus=0.4, rhythm=0.6, contour=0.6, keep=1.5, lose=5.0, lo=10, hi=95, alter=1.3, crowding=8.0, monotony=1.5, disturb=1.0, mask=0.8, follow=0.4, sharpen=0.05, floor=0.01, steer_r=0.5, steer_p=-0.3, steer_g=1.0, fg=0.5, fr=0.3, fi=0.3, fp=0.0, fd=0.0, slack=0.02, shift=0.04, insert=0.3, stray=0.03, function=0.2,
  unresolved=1.0, foreign=2.0, echo=5.0, noise=0.6, beam=7.0, narrow=5.0, variety=5.0, swing=1, thin=1.0, thin2=0.5, wbase=0.3, wbeat=1.2, spread0=6.0, spreadpow=1.0, rare=0.004,
  contrast=0.5, steer=0.5, steer_prior=8.0, dsteer=3.0, iters=12, rate=0.5, probes=60, ridge=0.06, real=0, cal_contrast=0.0, fade=0.9)
P.update(json.loads(os.environ.get("P", "{}")))

SHORTEST_ORNAMENT_SECONDS = 0.07
HISTORY_STEPS = 8
_EVERY_PITCH_CLASS = (1 << 12) - 1


class Window(NamedTuple):
    """A stretch to decode, and what is known around it."""

    start_tick: int
    places: NDArray[np.int32]  # one for each tick
    played: Sequence[Played]  # from the last note before the stretch to its end
    line: Sequence[Step]  # what has been restyled before it
    echoes: NDArray[np.int32]
    stale: list[int]
    rut_ticks: int
    variance: float  # of the tune's pitches lately, in semitones squared
    notes_per_beat: float  # lately, pauses aside
    tick_seconds: float


class Taste(NamedTuple):
    """What the style wants now: its calibrated weights, as steered by the output so far."""

    weights: Table
    note_bonus: float


def decode(
    window: Window, hearing: Hearing, transfer: Transfer, habits: Habits, taste: Taste, licence: Licence, seed: int
) -> list[Step]:
    start, played = window.start_tick, window.played
    history = [
        (max(step.tick - start, -9999), step.pitch, step.place, -(step.match is None), step.tension)
        for step in window.line[-HISTORY_STEPS:]
    ]
    spent = max((step.match for step in window.line if step.match is not None), default=None)
    line = _decoder(transfer.torus, habits).decode(
        _prices(window, hearing, transfer, habits, taste, licence, seed),
        taste.weights,
        _sources(played, start, start + len(window.places)),
        _function_scores(played, hearing, transfer, licence),
        window.places,
        window.echoes,
        window.stale,
        window.rut_ticks,
        history,
        0 if spent is None else sum(note.tick <= spent for note in played),
    )
    places = window.places.tolist()
    return [
        Step(pitch, places[tick], start + tick, played[match].tick if match >= 0 else None, tension)
        for tick, pitch, match, tension in line
    ]


@lru_cache(maxsize=KEPT_TABLES)
def _decoder(torus: Torus, habits: Habits) -> Decoder:
    # A gap of g or more, where column 0 stands for the longest.
    gaps = np.roll(np.exp(habits.log_rhythm).mean(axis=1), -1, axis=1)
    waits = np.roll(np.log(np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1]), 1, axis=1)
    within_beat = habits.places.reshape(-1, BEAT_TICKS).sum(axis=0)
    usable = np.tile(within_beat >= P["rare"], len(habits.places) // BEAT_TICKS)
    return Decoder(
        log_transition(torus),
        torus.log_initial,
        P["rhythm"] * habits.log_rhythm,
        P["contour"] * habits.log_contour,
        np.ascontiguousarray((P["rhythm"] + P["torus"]) * waits),
        usable.astype(np.uint8),
    )


def _prices(
    window: Window, hearing: Hearing, transfer: Transfer, habits: Habits, taste: Taste, licence: Licence, seed: int
) -> dict[str, float]:
    tonic = hearing.key.tonic
    home = hearing.home if transfer.scale is None else {(tonic + degree) % 12 for degree in transfer.scale}
    home_mask = sum(1 << pitch_class for pitch_class in home)
    pitch, density = reluctance(licence.pitch), reluctance(licence.density)
    thin = max(1, window.notes_per_beat * _wanted_gap_ticks(window, habits) / BEAT_TICKS)
    return {
        "torus": P["torus"],
        "keep": P["keep"] * density,
        "lose": P["lose"] * min(reluctance(licence.amount), 20) * thin ** P["thin"],
        "alter": P["alter"] * pitch,
        "shift": P["shift"] * reluctance(licence.rhythm),
        "insert": P["insert"] * density + 3 * max(0, density - 1),
        # An ornament that suits a wide-ranging tune would bury a narrow one.
        "stray": P["stray"] * thin ** P["thin2"] * min(reluctance(licence.amount), 20) * (2 * P["spread0"] / (window.variance + P["spread0"] / 3)) ** P["spreadpow"],
        "wander": max(0, pitch - reluctance(licence.amount)),
        "unresolved": P["unresolved"],
        "foreign": P["foreign"],
        "note": taste.note_bonus,
        "crowding": P["crowding"] * min(licence.density, 1),
        "bustle": _wanted_gap_ticks(window, habits),
        "monotony": P["monotony"],
        "disturb": P["disturb"],
        "mask": P["mask"],
        "echo": P["echo"],
        "noise": P["noise"],
        "beam": P["beam"],
        "narrow": P["narrow"],
        "variety": P["variety"],
        "tonic": (tonic + transfer.rise) % 12,
        "signature": hearing.signature,
        "shortest_ticks": int(SHORTEST_ORNAMENT_SECONDS / window.tick_seconds) + 1,
        "allowed": _EVERY_PITCH_CLASS if transfer.scale is None else home_mask,
        "home": home_mask,
        "seed": seed & 0xFFFFFFFF,
    }


def _wanted_gap_ticks(window: Window, habits: Habits) -> float:
    """A busy tune comes out as a busy one of its new style, and a plain tune as a plain one."""
    sparse, dense = habits.notes_per_beat.tolist()
    usual = (sparse * dense) ** 0.5
    return BEAT_TICKS / min(max(usual * (window.notes_per_beat / usual) ** P["follow"], sparse), dense)


def _sources(played: Sequence[Played], start_tick: int, stop_tick: int) -> list[tuple[int, int, int, int, float]]:
    """For each played note: how much it matters, and how much of its time may be ornamented."""
    rows = []
    for note, next_tick in zip(played, [*(later.tick for later in played[1:]), stop_tick + 2], strict=True):
        gap_ticks = next_tick - note.tick
        fill_ticks, breath_ticks = gap_ticks, 0
        if gap_ticks >= PAUSE_TICKS:
            fill_ticks, breath_ticks = min(gap_ticks // 2, PAUSE_TICKS), BEAT_TICKS
        end_ticks = note.note.end_ticks
        if end_ticks is not None and next_tick - end_ticks >= REST_TICKS:
            fill_ticks = min(fill_ticks, max(3, int(end_ticks - note.tick - 0.5)))
        weight = P["wbase"] + min(gap_ticks, PAUSE_TICKS) / BEAT_TICKS
        if note.place % BEAT_TICKS == 0:
            weight *= P["wbeat"]
        tick = max(note.tick - start_tick, -9999)
        rows.append((tick, note.pitch, tick + fill_ticks, breath_ticks, weight))
    return rows


def _function_scores(played: Sequence[Played], hearing: Hearing, transfer: Transfer, licence: Licence) -> Table:
    """The refined edit model's liking for each degree, relative to leaving the note alone."""
    if transfer.functions is None or transfer.scale is not None:
        return np.zeros((len(played), 12), np.float32)
    degrees = [(note.pitch - hearing.key.tonic) % 12 for note in played]
    ratios = transfer.functions.log_ratios(degrees)
    return P["function"] * hearing.certainty * (ratios - ratios[np.arange(len(degrees)), degrees, None])
