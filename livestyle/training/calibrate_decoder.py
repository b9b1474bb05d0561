"""Calibrates the elastic decoder to a style.

It restyles made-up tunes of every kind, counts the figures of the results, and pays more for those
that came out rarer than in the style itself: iterative scaling, with the decoder in the loop.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livestyle.models.choices import Choices
from livestyle.models.edit import Edits
from livestyle.models.habits import PROBE_TICKS, Habits, Table
from livestyle.models.style import MODES, General
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody, Note
from livestyle.restyle import elastic
from livestyle.restyle.key_tracker import Hearing, KeyTracker, signature_of
from livestyle.restyle.line import GridNote
from livestyle.restyle.prices import prices
from livestyle.restyle.repeats import ANY
from livestyle.restyle.steering import PLAYED_GAINS, Tally
from livestyle.restyle.target import Licence
from livestyle.restyle.transfer import transfer

RATES = (0.5,) * 8 + (0.2,) * 4  # one a round; the last are small, so that their noise averages out
PROBES_A_ROUND = 60
RIDGE = 0.12  # without it, a figure that no source allows would be paid until the tune was lost
_START_NOTE_BONUS = 3.0
_TICK_SECONDS = 1 / 24
_PLACES = (np.arange(PROBE_TICKS) % CYCLE_TICKS).astype(np.int32)
_NO_ECHOES = np.full(PROBE_TICKS, ANY, np.int32)


class _Probe(NamedTuple):
    window: elastic.Window
    hearing: Hearing
    push: Table  # the steering that it would get as a stream
    variance: float
    gap_ticks: float


def calibrated(habits: Habits, mixture: Mixture, edits: Edits, general: General, seed: int) -> Habits:
    transfers = [transfer(general.mixture, mode, mixture, edits, Choices()) for mode in MODES]
    probes = [_prepare(melody, habits, general.mixture) for melody in general.probes.melodies]
    rng = np.random.default_rng(seed)
    weights, note_bonus = np.zeros_like(habits.weights), _START_NOTE_BONUS
    # Plain probes do not lower the aim: a busy style must stay busy, though a plain one may keep more notes.
    usual_notes_per_beat = float(np.sqrt(habits.notes_per_beat.prod()))
    for rate in RATES:
        made, wanted_notes_per_beat = Tally(fade_a_note=1.0), 0.0
        for index in rng.permutation(len(probes))[:PROBES_A_ROUND]:
            window, hearing, push, variance, gap_ticks = probes[index]
            priced = prices(Licence(), variance, note_bonus)
            aim = elastic.Aim(
                hearing,
                transfers[hearing.component],
                habits,
                weights + push,
                priced,
                gap_ticks,
                _TICK_SECONDS,
            )
            steps = elastic.decode(window, aim, int(rng.integers(2**31)))
            made.add(steps, len(steps), signature_of(hearing.key))
            wanted_notes_per_beat += max(BEAT_TICKS / gap_ticks, usual_notes_per_beat) / PROBES_A_ROUND
        misfit = np.log((habits.shares * made.steps + 5) / (made.counts + 5)).clip(-2, 2)
        weights += rate * (misfit / 2 - RIDGE * weights)
        note_bonus += 4 * rate * float(np.log(wanted_notes_per_beat / made.notes_per_beat))
    return replace(habits, weights=weights, note_bonus=np.array(note_bonus, np.float32))


def _prepare(melody: Melody, habits: Habits, keys: Mixture) -> _Probe:
    rows = zip(
        melody.pitches.tolist(), melody.onset_ticks.tolist(), melody.length_ticks.tolist(), strict=True
    )
    played = [
        GridNote(pitch, tick % CYCLE_TICKS, tick, tick + length, Note(pitch, 0, tick, tick + length, 0))
        for pitch, tick, length in rows
    ]
    tracker = KeyTracker(keys)
    tracker.hear(played)
    hearing = tracker.hearing()
    assert hearing is not None  # a probe has notes
    figures = Tally()
    figures.add(played, len(played), signature_of(hearing.key))
    figures.counts /= 2  # as a stream has it half way through
    return _Probe(
        elastic.Window(0, _PLACES, played, (), _NO_ECHOES, []),
        hearing,
        PLAYED_GAINS * figures.lack(habits.shares),
        float(melody.pitches.var()),
        elastic.wanted_gap_ticks(habits, figures.notes_per_beat),
    )
