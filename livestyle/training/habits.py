"""Counts a style's habits: its figures, its pace, how much it repeats itself and whether it swings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.figures import CONTOUR_SHAPE, FAMILIES, FIGURE_COUNT, RHYTHM_SHAPE, count_figures
from livestyle.models.edit import Edits
from livestyle.models.habits import Habits, Probes, Table
from livestyle.models.steps import melody_steps
from livestyle.models.style import General
from livestyle.models.torus import Mixture
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Melody
from livestyle.training.calibrate_decoder import calibrated
from livestyle.training.probes import draw_probes

CONTRAST = 0.7  # the power to which a figure's excess over other styles is raised
BASE_NOTES = 300  # what a base style is worth
_KEY_NOTES = 24  # share one estimate of the key signature; any more, and modulations pass for chromatic notes
_DENSITY_NOTES = 32
_BEATS = CYCLE_TICKS // BEAT_TICKS


class _Counts(NamedTuple):
    figures: Table
    rhythm: Table
    contour: Table
    densities: list[float]  # notes a beat, passage by passage
    sameness: list[float]  # likewise


def learn_general_habits(
    styles: Sequence[Sequence[Melody]], mixture: Mixture, seed: int
) -> tuple[Habits, Probes]:
    """The habits of all styles weighted alike, and probes drawn from each."""
    counted = [_count(melodies, mixture, pulse=True) for melodies in styles]
    pooled = _empty()
    for counts in counted:
        for total, table in zip(pooled[:3], counts[:3], strict=True):
            total += table * (1e4 / counts.rhythm.sum())
        pooled.densities.extend(counts.densities)
        pooled.sameness.extend(counts.sameness)
    general = _smoothed(pooled, None)
    return general, draw_probes([_smoothed(counts, general) for counts in counted], mixture, seed)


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
    counts = _count(melodies, general.mixture, pulse)
    habits = _smoothed(counts, base or general.habits)
    habits = replace(
        habits,
        shares=_characteristic(habits.shares, general.habits.shares),
        swing_ticks=np.array(_swing_ticks(melodies) if pulse else 0, np.float32),
    )
    if base:
        share = BASE_NOTES / (BASE_NOTES + float(counts.rhythm.sum()))
        habits = Habits.blend([(habits, 1 - share), (base, share)])
    return calibrated(habits, mixture, edits, general, seed)


def _empty() -> _Counts:
    figures, rhythm, contour = (np.zeros(s, np.float32) for s in (FIGURE_COUNT, RHYTHM_SHAPE, CONTOUR_SHAPE))
    return _Counts(figures, rhythm, contour, [], [])


def _count(melodies: Sequence[Melody], keys: Mixture, pulse: bool) -> _Counts:
    counts, unbarred = _empty(), _empty()
    for melody in melodies:
        if len(melody) < 2:
            continue
        rows = [
            melody.onset_ticks,
            melody.pitches,
            melody.places(),
            (melody.pitches - _signatures(melody, keys)) % 12,
        ]
        into = counts if pulse and melody.metrical else unbarred
        count_figures(np.column_stack(rows).astype(np.int32), 0, into.figures, into.rhythm, into.contour)
        gaps = np.minimum(np.diff(melody.onset_ticks), CYCLE_TICKS)
        for passage in np.array_split(gaps, max(1, len(gaps) // _DENSITY_NOTES)):
            counts.densities.extend(
                [BEAT_TICKS / passage.mean()] * max(1, int(passage.sum()) // (2 * CYCLE_TICKS))
            )
        cycles, ticks = np.divmod(melody.onset_ticks, CYCLE_TICKS)
        rhythms = [bits for bits in np.bincount(cycles, 2.0**ticks).tolist() if bits]  # a bit an onset
        counts.sameness.extend(
            max(Counter(rhythms[i : i + 8]).values()) / 8 for i in range(0, len(rhythms) - 7, 8)
        )
    # Where bar lines mean nothing, a gap is as likely at any place.
    # Beside tunes that do have bars, only the pitches count.
    by_place = unbarred.figures[FAMILIES["place and pace"]].reshape(CYCLE_TICKS, -1)
    by_place[:] = by_place.mean(axis=0)
    if counts.rhythm.any():
        for family in ("gap", "pace pair", "place and pace", "pace and interval"):
            unbarred.figures[FAMILIES[family]] = 0
    else:
        counts.rhythm[:] = unbarred.rhythm.mean(axis=0)
    counts.figures[:] += unbarred.figures
    counts.contour[:] += unbarred.contour
    return counts


def _signatures(melody: Melody, keys: Mixture) -> NDArray[np.int64]:
    starts = np.arange(0, max(1, len(melody) - _KEY_NOTES // 2), _KEY_NOTES)
    scores = np.add.reduceat(keys.step_log_likelihoods(melody_steps(melody)), starts)
    minor, tonic = np.divmod(scores.reshape(len(starts), -1).argmax(axis=1), 12)
    return np.repeat(tonic + 3 * minor, np.diff(starts, append=len(melody)))


def _backed_off(counts: Table, lower: Table, strength: float = 3.0) -> Table:
    """Witten-Bell: a context leans on the shorter one the more kinds of thing have followed it."""
    lean = strength * np.maximum((counts > 0).sum(axis=-1, keepdims=True), 1)
    return ((counts + lean * lower) / (counts.sum(axis=-1, keepdims=True) + lean)).astype(np.float32)


def _smoothed(counts: _Counts, prior: Habits | None) -> Habits:
    def alone(table: Table, family: str) -> Table:
        seen = table.sum(axis=(0, 1))
        broad = prior.shares[FAMILIES[family]] if prior else np.full(len(seen), 1 / len(seen), np.float32)
        return _backed_off(seen, broad + np.float32(1e-6), 1.0)

    in_beat = counts.rhythm.reshape(_BEATS, BEAT_TICKS, *RHYTHM_SHAPE[1:]).sum(axis=0)
    rhythm = _backed_off(in_beat.sum(axis=1), alone(counts.rhythm, "gap"), 1.0)
    rhythm = _backed_off(counts.rhythm, np.tile(_backed_off(in_beat, rhythm[:, None]), (_BEATS, 1, 1)))
    contour = _backed_off(
        counts.contour, _backed_off(counts.contour.sum(axis=0), alone(counts.contour, "interval"))
    )
    places = counts.rhythm.sum(axis=(1, 2))
    return Habits(
        log_rhythm=np.log(rhythm).clip(-60, 0),
        log_contour=np.log(contour).clip(-60, 0),
        places=(places / max(places.sum(), 1e-9)).clip(0, 1),
        shares=_by_family(counts.figures),
        weights=np.zeros(FIGURE_COUNT, np.float32),
        notes_per_beat=np.percentile(counts.densities or [1.0], [10, 95]).astype(np.float32),
        sameness=np.array(np.mean(counts.sameness or [1.0]), np.float32),
        swing_ticks=np.array(0, np.float32),
        note_bonus=np.array(0, np.float32),
    )


def _by_family(figures: Table) -> Table:
    shares = figures.copy()
    for family in FAMILIES.values():
        shares[family] /= max(shares[family].sum(), 1e-9)
    return shares.clip(0, 1)


def _characteristic(shares: Table, general: Table) -> Table:
    """The style as a listener knows it: with more of what sets it apart."""
    return _by_family(shares * np.power((shares + 0.01) / (general + 0.01), CONTRAST, dtype=np.float32))


def _swing_ticks(melodies: Sequence[Melody]) -> float:
    """A style swings if the beats that it splits in two are written now evenly, now long and short."""
    splits = np.zeros(BEAT_TICKS)
    for melody in melodies:
        if melody.metrical and melody.meter.quarter_ticks == BEAT_TICKS:
            before, ticks, after = melody.onset_ticks[:-2], melody.onset_ticks[1:-1], melody.onset_ticks[2:]
            in_two = (before % BEAT_TICKS == 0) & (after - before == BEAT_TICKS)
            splits += np.bincount((ticks - before)[in_two], minlength=BEAT_TICKS)
    even, triplet, dotted = splits[[6, 8, 9]]
    return 2.0 if triplet > even / 12 + 8 or dotted > even / 3 + 8 else 0.0
