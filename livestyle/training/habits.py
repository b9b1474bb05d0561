"""Counts a style's habits, and calibrates the elastic decoder to them.

Calibration restyles made-up tunes of every kind, counts the figures of the result, and pays more for
those that came out rarer than in the style itself: iterative scaling, with the decoder in the loop.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.figures import CONTOUR_SHAPE, FAMILIES, FIGURE_COUNT, RHYTHM_SHAPE, count_figures, pace_of
from livestyle.models.choices import Choices
from livestyle.models.edit import Edits
from livestyle.models.habits import PROBE_TICKS, Habits, Probes, Table
from livestyle.models.steps import melody_steps
from livestyle.models.style import General
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS, Meter
from livestyle.music.notes import Melody, Note
from livestyle.restyle import elastic
from livestyle.restyle.elastic import P
from livestyle.restyle.echoes import ANY
from livestyle.restyle.keys import Hearing, KeyTracker
from livestyle.restyle.line import PAUSE_TICKS, Played, notes_per_beat
from livestyle.restyle.steering import Tally, figure_rows, steering
from livestyle.restyle.target import Licence
from livestyle.restyle.transfer import transfer

_KEY_NOTES = 24  # notes that share one estimate of the key signature
_DENSITY_NOTES = 32


class _Counts(NamedTuple):
    figures: Table
    rhythm: Table
    contour: Table
    densities: NDArray[np.float64]  # notes a beat, passage by passage
    sameness: NDArray[np.float64]  # the share of eight bars that have the commonest rhythm, likewise


def learn_general_habits(styles: Sequence[Sequence[Melody]], mixture: Mixture, seed: int) -> tuple[Habits, Probes]:
    """The habits of all styles weighted alike, and probes drawn from each."""
    counted = [_count(melodies, mixture, True) for melodies in styles]
    scales = [1e4 / counts.rhythm.sum() for counts in counted]
    figures, rhythm, contour = (sum(s * c[part] for s, c in zip(scales, counted, strict=True)) for part in range(3))
    general = _smoothed(_Counts(figures, rhythm, contour, np.concatenate([c.densities for c in counted]), np.concatenate([c.sameness for c in counted])), None)
    rng = np.random.default_rng(seed)
    own = [_smoothed(counts, general) for counts in counted]
    return general, Probes(tuple(_probe(habits, mixture, rng) for _ in range(40) for habits in own))


def learn_habits(
    melodies: Sequence[Melody],
    mixture: Mixture,
    edits: Edits,
    general: General,
    *,
    pulse: bool,
    base: Habits | None = None,
    seed: int = 0,
) -> Habits:
    habits = _smoothed(_count(melodies, general.mixture, pulse), base or general.habits, pulse)
    habits = replace(habits, shares=_characteristic(habits.shares, general.habits.shares), swing_ticks=np.array(pulse * P['swing'] * _swing_ticks(melodies), np.float32))
    return _calibrated(habits, mixture, edits, general, seed)


def _count(melodies: Sequence[Melody], keys: Mixture, pulse: bool) -> _Counts:
    figures, rhythm, contour = (np.zeros(shape, np.float32) for shape in (FIGURE_COUNT, RHYTHM_SHAPE, CONTOUR_SHAPE))
    densities, sameness = [], []
    for melody in melodies:
        if len(melody) < 2:
            continue
        scores = keys.step_log_likelihoods(melody_steps(melody))
        starts = np.arange(0, max(1, len(melody) - _KEY_NOTES // 2), _KEY_NOTES)
        minor, tonic = np.divmod(np.add.reduceat(scores, starts).reshape(len(starts), -1).argmax(axis=1), 12)
        signatures = np.repeat(tonic + 3 * minor, np.diff(starts, append=len(melody)))
        columns = [melody.onset_ticks, melody.pitches, melody.places(), (melody.pitches - signatures) % 12]
        count_figures(np.column_stack(columns).astype(np.int32), 0, figures, rhythm, contour)
        gaps = np.minimum(np.diff(melody.onset_ticks), CYCLE_TICKS)
        for passage in np.array_split(gaps, max(1, len(gaps) // _DENSITY_NOTES)):
            densities += [BEAT_TICKS / passage.mean()] * max(1, int(passage.sum()) // (8 * BEAT_TICKS))
        cycles, ticks = np.divmod(melody.onset_ticks, CYCLE_TICKS)
        rhythms = np.bincount(cycles, 2.0**ticks)  # a bit an onset
        rhythms = rhythms[rhythms > 0].tolist()
        sameness += [max(Counter(rhythms[i : i + 8]).values()) / 8 for i in range(0, len(rhythms) - 7, 8)]
    if not pulse:
        rhythm[:] = rhythm.mean(axis=0)
        by_place = figures[FAMILIES["place and pace"]].reshape(CYCLE_TICKS, -1)
        by_place[:] = by_place.mean(axis=0)
    return _Counts(figures, rhythm, contour, np.array(densities or [1.0]), np.array(sameness or [1.0]))


def _backed_off(counts: Table, lower: Table, strength: float = 3.0) -> Table:
    """Witten-Bell: a context leans on the shorter one the more kinds of thing have followed it."""
    lean = strength * np.maximum((counts > 0).sum(axis=-1, keepdims=True), 1)
    return ((counts + lean * lower) / (counts.sum(axis=-1, keepdims=True) + lean)).astype(np.float32)


def _smoothed(counts: _Counts, prior: Habits | None, pulse: bool = True) -> Habits:
    def lowest(table: Table, family: str) -> Table:
        seen = table.sum(axis=(0, 1))
        broad = prior.shares[FAMILIES[family]] if prior else np.full(len(seen), 1 / len(seen))
        return _backed_off(seen, broad + 1e-6, 1.0)

    beats = CYCLE_TICKS // BEAT_TICKS
    in_beat = counts.rhythm.reshape(beats, BEAT_TICKS, *RHYTHM_SHAPE[1:]).sum(axis=0)
    rhythm = _backed_off(in_beat.sum(axis=1), lowest(counts.rhythm, "gap"), 1.0)
    rhythm = _backed_off(in_beat, rhythm[:, None])
    rhythm = _backed_off(counts.rhythm, np.tile(rhythm, (beats, 1, 1)))
    contour = _backed_off(counts.contour.sum(axis=0), lowest(counts.contour, "interval"))
    contour = _backed_off(counts.contour, contour)
    steps = max(float(counts.rhythm.sum()), 1)
    return Habits(
        log_rhythm=np.minimum(np.log(rhythm), 0),
        log_contour=np.minimum(np.log(contour), 0),
        places=counts.rhythm.sum(axis=(1, 2)) / steps,
        shares=np.minimum(counts.figures / steps, 1),
        weights=np.zeros(FIGURE_COUNT, np.float32),
        notes_per_beat=np.percentile(counts.densities, [P["lo"], P["hi"]]).astype(np.float32),
        sameness=np.array(counts.sameness.mean(), np.float32),
        swing_ticks=np.array(0, np.float32),
        note_bonus=np.array(3.0, np.float32),
    )


def _swing_ticks(melodies: Sequence[Melody]) -> float:
    """A style swings if the beats that it splits in two are written now evenly, now long and short."""
    splits = np.zeros(BEAT_TICKS)
    for melody in melodies:
        if melody.metrical and melody.meter.quarter_ticks == BEAT_TICKS:
            before, ticks, after = melody.onset_ticks[:-2], melody.onset_ticks[1:-1], melody.onset_ticks[2:]
            splits += np.bincount((ticks - before)[(before % BEAT_TICKS == 0) & (after - before == BEAT_TICKS)], minlength=BEAT_TICKS)
    even, triplet, dotted = splits[[6, 8, 9]]
    return 2.0 if triplet > even / 12 or dotted > even / 3 else 0.0


def _characteristic(shares: Table, general: Table) -> Table:
    """The style as a listener knows it: more of what sets it apart, less of what few of its tunes do."""
    aim = shares ** (1 + P["sharpen"]) * ((shares + P["floor"]) / (general + P["floor"])) ** P["contrast"]
    for family in FAMILIES.values():
        aim[family] /= max(aim[family].sum(), 1e-9)
    return np.minimum(aim, 1)


def _probe(habits: Habits, keys: Mixture, rng: np.random.Generator) -> Melody:
    """Eight bars from a style's rhythm and contour, kept to a key and near the middle of the keyboard."""
    degrees = keys.components[int(rng.random() < 0.25)].degrees
    intervals = np.arange(CONTOUR_SHAPE[0]) - CONTOUR_SHAPE[0] // 2
    ticks, pitches = [0], [67]
    unison = len(intervals) // 2
    pace, earlier, last = 0, unison, unison
    while True:
        gap_ticks = _draw(np.exp(habits.log_rhythm[ticks[-1] % CYCLE_TICKS, pace]), rng)
        tick = ticks[-1] + gap_ticks if gap_ticks else (ticks[-1] // BEAT_TICKS + 5) * BEAT_TICKS
        if tick >= PROBE_TICKS:
            break
        reached = pitches[-1] + intervals
        interval = _draw(np.exp(habits.log_contour[earlier, last] - (reached - 67) ** 2 / 72) * degrees[reached % 12], rng)
        pace, earlier, last = pace_of(tick - ticks[-1]), last, interval
        ticks.append(tick)
        pitches.append(int(reached[interval]))
    lengths = np.minimum(np.diff(ticks, append=PROBE_TICKS), PAUSE_TICKS)
    return Melody(np.array(pitches), np.array(ticks), lengths, Meter())


def active_beats(counts: Table) -> float:
    """How long the counted steps took, pauses aside."""
    gap_ticks = np.r_[CYCLE_TICKS, 1 : CYCLE_TICKS + 1]
    return float(counts[FAMILIES["gap"]] @ gap_ticks) / BEAT_TICKS


def _draw(odds: NDArray[np.floating], rng: np.random.Generator) -> int:
    return int(np.searchsorted(np.cumsum(odds), rng.random() * odds.sum(), side="right").clip(max=len(odds) - 1))


def _windows(probes: Sequence[Melody], keys: Mixture) -> Iterator[tuple[elastic.Window, Hearing]]:
    places = (np.arange(PROBE_TICKS) % CYCLE_TICKS).astype(np.int32)
    echoes = np.full(PROBE_TICKS, ANY, np.int32)
    for melody in probes:
        played = [
            Played(pitch, tick % CYCLE_TICKS, tick, Note(pitch, 0, tick, tick + length, 0))
            for pitch, tick, length in zip(melody.pitches.tolist(), melody.onset_ticks.tolist(), melody.length_ticks.tolist(), strict=True)
        ]
        tracker = KeyTracker(keys)
        tracker.hear([note[:3] for note in played])
        if hearing := tracker.hearing():
            yield elastic.Window(0, places, played, (), echoes, [], 0, float(melody.pitches.var()), notes_per_beat(played), 1 / 24), hearing


def _calibrated(habits: Habits, mixture: Mixture, edits: Edits, general: General, seed: int) -> Habits:
    choices = Choices()
    licence = Licence.of(choices, 1.0)
    transfers = [transfer(general.mixture, mode, mixture, edits, choices) for mode in range(2)]
    windows = list(_windows(general.probes.melodies, general.mixture))
    pushes = []
    for window, hearing in windows:
        tally = Tally()
        tally.add(window.played, len(window.played), hearing.signature)
        tally.counts *= 0.5
        pushes.append(steering(habits, tally, Tally()))
    rng = np.random.default_rng(seed)
    weights, note_bonus = habits.weights.copy(), float(habits.note_bonus)
    wanted_density = float(np.sqrt(habits.notes_per_beat.prod()))
    for round_number in range(P["iters"]):
        counts = np.zeros(FIGURE_COUNT, np.float32)
        for index in rng.permutation(len(windows))[: P["probes"]]:
            window, hearing = windows[index]
            steps = elastic.decode(window, hearing, transfers[hearing.component], habits, elastic.Taste(weights + pushes[index], note_bonus), licence, int(rng.integers(2**31)))
            if steps:
                count_figures(figure_rows(steps, hearing.signature), 0, counts)
        steps_made = max(float(counts[FAMILIES["gap"]].sum()), 1)
        rate = P["rate"] * (1 if round_number < P["iters"] * 2 / 3 else 0.4)
        misfit = np.log((habits.shares * steps_made + 5) / (counts + 5))
        weights += rate * (0.5 * np.clip(misfit, -2, 2) - P["ridge"] * weights)
        note_bonus += 4 * rate * float(np.log(wanted_density * max(active_beats(counts), 1) / steps_made))
    return replace(habits, weights=weights, note_bonus=np.array(note_bonus, np.float32))
