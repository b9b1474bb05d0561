"""Makes takes whose every press has a known role, by playing real songs and melodies in many ways.

A take is an array with a row for each press. It is arranged in quarters, then performed in seconds.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from livestyle.engine.input.roles import Role

ONSET, END, PITCH, VELOCITY, CHANNEL, ROLE = range(6)
Notes = NDArray[np.float64]

# Left-hand figures. Each step lists the chord notes that it strikes: 0 is the root, 3 the root an octave up.
FIGURES = [
    [[int(digit) for digit in step] for step in figure.split()]
    for figure in (
        *("012", "023", "0234", "02", "03", "0", "0 2", "0 3", "0 1 2 1", "0 2 1 2", "0 2 1 2", "0 1 2 3"),
        *("0 2 3 2", "0 2 4 2", "0 2 3 4", "0 1 2", "0 2 3", "0 2 1 2 1 2", "0 1 2 3 2 1", "0 2 3 4 3 2"),
        *("0 345", "0 345 2 345", "0 45 45", "0 12 12", "0 234 234", "012 012", "1 3 2 3"),
    )
]
# Ways to harmonise a melody: each note takes one of a list of voicings, given as scale steps below it.
VOICINGS = [
    *([(2,)], [(2,)], [(5,)], [(3,)], [(4,)], [(2,), (5,)], [(2,), (3,), (4,), (5,)], [(3, 7)]),
    *(
        [(2, 4)],
        [(3, 5)],
        [(2, 4), (2, 5), (3, 5)],
        [(2, 4, 7), (2, 5, 7), (3, 5, 7)],
        [(2, 4, 6), (2, 4, 5)],
    ),
]
MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
TRIADS = np.array([(root, root + third, root + 7) for root in range(12) for third in (3, 4)])


class Piece(NamedTuple):
    melody: Notes
    backing: Notes  # empty for a bare melody
    quarter_seconds: float
    bar_quarters: float


def play(piece: Piece, rng: Generator) -> tuple[Notes, float]:
    """One take of a stretch of the piece, and its seconds a quarter."""
    quarter_seconds = piece.quarter_seconds * rng.uniform(0.75, 1.35)
    melody, backing = _excerpt(piece, rng)
    if not len(piece.backing) and rng.random() < 0.4:
        notes = _bare_line(melody, rng)
    elif rng.random() < (0.06 if len(piece.backing) else 0.25):
        melody[:, PITCH] += rng.integers(-14, 6)
        notes = _harmonised(melody, rng)
    else:
        if not len(backing) or rng.random() < 0.1:
            backing = _made_up_left_hand(melody, piece.bar_quarters, rng)
        notes = _two_hands(melody, backing, piece.bar_quarters, rng)
    if rng.random() < (0.08 if notes[:, ROLE].any() else 0.25):
        notes = _doubled(notes, rng)
    elif rng.random() < 0.05:
        notes = _harmonised(notes, rng)
    if rng.random() < 0.15 and len(starts := notes[notes[:, ROLE] == Role.MELODY, ONSET]) > 8:
        notes = _fragments(notes, starts, rng)
    notes = _performed(notes, quarter_seconds, rng)
    if rng.random() < 0.12:
        notes = _with_key_switches(notes, rng)
    if rng.random() < 0.3 and not notes[:, ROLE].any():
        notes = _with_blips(notes, rng)
    notes = notes[(notes[:, PITCH] >= 0) & (notes[:, PITCH] < 128)]
    return notes[np.lexsort((rng.random(len(notes)), notes[:, ONSET]))], quarter_seconds


def _excerpt(piece: Piece, rng: Generator) -> tuple[Notes, Notes]:
    """The opening, with its introduction, or a stretch from some later bar line."""
    first = 0 if rng.random() < 0.35 else rng.integers(max(len(piece.melody) - 40, 1))
    melody = piece.melody[first : first + 130].copy()
    start = melody[0, ONSET] // piece.bar_quarters * piece.bar_quarters if first else 0
    onsets = piece.backing[:, ONSET]
    return melody, piece.backing[(onsets >= start) & (onsets < melody[-1, END] + 8)].copy()


def _bare_line(melody: Notes, rng: Generator) -> Notes:
    """In any register, and at times with wild leaps, grace notes or double stops."""
    melody[:, PITCH] += rng.integers(-32, 14)
    if rng.random() < 0.15:
        melody[:, PITCH] += rng.choice([0, 12, -12, 24, -24], len(melody), p=[0.7, 0.12, 0.12, 0.03, 0.03])
    added = melody[rng.random(len(melody)) < rng.uniform(0, 0.15)].copy()
    kind = rng.random()
    if kind < 0.35:
        added[:, END] = added[:, ONSET]
        added[:, ONSET] -= rng.uniform(0.06, 0.2, len(added))
        added[:, PITCH] += rng.choice([-2, -1, 1, 2, 3, 4, 5], len(added))
    elif kind < 0.5:
        added[:, PITCH] -= rng.choice([3, 4, 5, 7, 8, 9], len(added))
        added[:, ROLE] = Role.ACCOMPANIMENT
    else:
        return melody
    return np.vstack([melody, added])


def _made_up_left_hand(melody: Notes, bar_quarters: float, rng: Generator) -> Notes:
    """One figure, on the triad that best fits each bar, from up to four bars before the melody."""
    figure = FIGURES[rng.integers(len(FIGURES))]
    steps = len(figure) * rng.choice([1, 2] if len(figure) > 1 else [1, 1, 2, 4])
    step_quarters = bar_quarters / steps
    held = rng.random() < 0.2
    floor = min(np.percentile(melody[:, PITCH], 10) - rng.integers(16, 30), 52)
    lead_bars = rng.choice([0, 0, 1, 2, 2, 4])
    if rng.random() < 0.25:  # held chords that reach right up to the melody
        figure, steps = (
            [[[0, 1, 2, 3, 4, 5], [0, 3, 4, 5], [3, 4, 5]][rng.integers(3)]],
            rng.choice([1, 1, 2]),
        )
        step_quarters, lead_bars = bar_quarters / steps, rng.choice([0, 0, 0, 1])
        floor = np.percentile(melody[:, PITCH], 10) - rng.integers(18, 27)
    bars = (melody[:, ONSET] // bar_quarters).astype(int)
    fits = (melody[:, PITCH, None, None] % 12 == TRIADS % 12).any(axis=2)
    rows, triad = [], TRIADS[fits.sum(axis=0).argmax()]
    for bar in range(bars[0] - lead_bars, bars[-1] + 1):
        if bar >= bars[0] or rng.random() < 0.4:
            votes = fits[bars == bar].sum(axis=0) + 2 * fits.mean(axis=0) + rng.random(len(TRIADS))
            triad = TRIADS[votes.argmax()]
        pitches = np.concatenate([triad, triad + 12]) + 12 * np.ceil((floor - triad[0]) / 12)
        for step in range(steps):
            onset = bar * bar_quarters + step * step_quarters
            length = step_quarters * (len(figure) - step % len(figure) if held else 1)
            struck = pitches[figure[step % len(figure)]]
            rows += [(onset, onset + length, pitch, 0, 0, Role.ACCOMPANIMENT) for pitch in struck]
    return np.array(rows)


def _two_hands(melody: Notes, backing: Notes, bar_quarters: float, rng: Generator) -> Notes:
    """The melody over as much of the backing as stays under it. Either hand may rest for some bars."""
    if rng.random() < 0.1:
        melody[:, PITCH] += 12
    reach = rng.choice([0.01, 1, 2, 3, 5, 8, 16])
    distance = np.maximum(
        melody[:, ONSET] - backing[:, ONSET, None], backing[:, ONSET, None] - melody[:, END]
    )
    ceiling = np.where(distance < reach, melody[:, PITCH], np.inf).min(axis=1)
    ceiling[np.isinf(ceiling)] = np.percentile(melody[:, PITCH], rng.uniform(0, 35))
    backing = backing[backing[:, PITCH] <= ceiling - rng.integers(1, 5)]
    if rng.random() < 0.08:  # the bass alone
        together = np.abs(backing[:, ONSET, None] - backing[:, ONSET]) < 0.1
        backing = backing[~(together & (backing[:, PITCH] < backing[:, PITCH, None])).any(axis=1)]
    backing[_doubles(backing, melody), ROLE] = Role.COPY
    notes = np.vstack([melody, backing])
    for resting, chance in ((Role.MELODY, 0.3), (Role.ACCOMPANIMENT, 0.25)):
        if rng.random() < chance:
            bar = notes[:, ONSET] // bar_quarters
            first = bar.min() + rng.choice([0, rng.integers(12)])
            silent = (bar >= first) & (bar < first + rng.choice([1, 2, 2, 4, 8 if resting else 3]))
            silent &= (notes[:, ROLE] == resting) | (notes[:, ROLE] == Role.COPY)
            notes = notes if silent.all() else notes[~silent]
    notes[:, PITCH] += rng.integers(-5, 6) if rng.random() < 0.9 else rng.integers(-14, 10)
    return notes


def _doubles(backing: Notes, melody: Notes) -> NDArray[np.bool_]:
    """Which backing notes follow the melody an octave below it, for six notes or more."""
    octave = (np.abs(backing[:, ONSET, None] - melody[:, ONSET]) < 0.05) & (
        backing[:, PITCH, None] == melody[:, PITCH] - 12
    )
    if len(melody) < 6:
        return np.zeros(len(backing), bool)
    runs = np.convolve(octave.any(axis=0), np.ones(6), "valid") == 6
    return (octave & (np.convolve(runs, np.ones(6)) > 0)).any(axis=1)


def _harmonised(notes: Notes, rng: Generator) -> Notes:
    """With a second voice or a block chord under all or some of the melody's notes, in its own scale."""
    melody = notes[notes[:, ROLE] == Role.MELODY]
    counts = np.bincount(melody[:, PITCH].astype(int) % 12, minlength=12)
    tonic = max(range(12), key=lambda tonic: counts[(MAJOR + tonic) % 12].sum())
    scale = (MAJOR + tonic + 12 * np.arange(-4, 12)[:, None]).ravel()
    voicings = VOICINGS[rng.integers(len(VOICINGS))]
    melody = melody[rng.random(len(melody)) < rng.choice([1, 1, 1, 0.7, 0.4])]
    chosen, degrees = rng.integers(len(voicings), size=len(melody)), np.searchsorted(scale, melody[:, PITCH])
    parts = [notes]
    for number, voicing in enumerate(voicings):
        for steps in voicing:
            part = melody[chosen == number]
            part[:, PITCH], part[:, ROLE] = scale[degrees[chosen == number] - steps], Role.ACCOMPANIMENT
            parts.append(part)
    return np.vstack(parts)


def _fragments(notes: Notes, starts: NDArray[np.float64], rng: Generator) -> Notes:
    """A few notes of the melody and what is under them, as when trying a sound."""
    starts = np.sort(starts)
    first = rng.integers(len(starts) - 8)
    last = first + rng.choice([0, 0, 1, 2, 3, 7])
    return notes[(notes[:, ONSET] > starts[first] - 0.05) & (notes[:, ONSET] < starts[last] + 0.05)]


def _doubled(notes: Notes, rng: Generator) -> Notes:
    """With the melody in octaves, throughout or for a passage."""
    chosen = notes[:, ROLE] == Role.MELODY
    if rng.random() < 0.3:
        chosen &= np.abs(notes[:, ONSET] - rng.choice(notes[:, ONSET])) < rng.uniform(4, 16)
    copies = notes[chosen].copy()
    copies[:, ROLE] = Role.COPY
    if notes[:, ROLE].any():
        notes[chosen, PITCH] += 12
        return np.vstack([notes, copies])
    drops = [(12,), (12,), (12,), (24,), (12, 24)][rng.integers(5)]
    return np.vstack([notes, *(copies - drop * np.eye(6)[PITCH] for drop in drops)])


def _performed(notes: Notes, quarter_seconds: float, rng: Generator) -> Notes:
    """In seconds, with one player's timing, touch and channels."""
    count, left = len(notes), notes[:, ROLE] == Role.ACCOMPANIMENT
    notes[:, :PITCH] *= quarter_seconds
    lengths = notes[:, END] - notes[:, ONSET]
    touch = rng.integers(10)
    for hand in (left, ~left):
        touch = touch if rng.random() < 0.6 else rng.integers(10)
        lengths[hand] = _touched(lengths[hand], touch, rng)
    if rng.random() < 0.8:
        notes[:, ONSET] += rng.normal(0, rng.uniform(0.002, 0.022), count)
        if rng.random() < 0.25:  # the melody leads, or the bass does
            notes[left, ONSET] += rng.uniform(-0.04, 0.04)
    if rng.random() < 0.1:  # rolled chords, mostly upwards
        together = np.abs(notes[:, ONSET, None] - notes[:, ONSET]) < 0.04
        above = (together & (notes[:, PITCH] > notes[:, PITCH, None])).sum(axis=1)
        roll = above * rng.uniform(0.01, 0.09) * rng.choice([1, 1, 1, -1])
        notes[:, ONSET] -= roll
        lengths += np.maximum(roll, 0)
    notes[:, END] = notes[:, ONSET] + np.maximum(lengths, 0.005)
    softer = rng.uniform(0, 35) if rng.random() < 0.45 else 0
    spread = rng.uniform(2, 16) if rng.random() < 0.8 else 0
    notes[:, VELOCITY] = (rng.uniform(60, 105) - softer * left + rng.normal(0, spread, count)).clip(1, 127)
    wiring = rng.random()
    if wiring < 0.12:  # a split or layered keyboard
        notes[:, CHANNEL] = notes[:, ROLE]
    elif wiring < 0.22:  # MPE
        notes[np.argsort(notes[:, ONSET]), CHANNEL] = np.arange(count) % 15
    elif wiring < 0.27:  # a channel for each string
        notes[:, CHANNEL] = notes[:, PITCH] // 5 % 16
    return notes


def _touched(lengths: NDArray[np.float64], touch: int, rng: Generator) -> NDArray[np.float64]:
    """Written lengths as one of ten touches plays them, from a sequencer's to a lingering legato."""
    count = len(lengths)
    if touch < 2:
        return lengths * rng.choice([1, rng.uniform(0.8, 1)]) - 1e-6
    if touch < 6:
        return lengths * rng.uniform(rng.uniform(0.5, 0.9), rng.uniform(0.95, 1.08), count)
    if touch < 7:
        return np.minimum(lengths * 0.8, rng.uniform(0.02, 0.25) * rng.uniform(0.7, 1.3, count))
    if touch < 9:
        return lengths + rng.uniform(0.01, 0.13) * rng.uniform(-0.3, 1.7, count)
    return lengths + np.minimum(lengths, 0.5) * rng.uniform(0.1, 0.7) * rng.exponential(1, count).clip(0, 2.5)


def _with_key_switches(notes: Notes, rng: Generator) -> Notes:
    """With a few keys far outside the playing range, each just before a note."""
    lowest, highest = notes[:, PITCH].min(), notes[:, PITCH].max()
    banks = [key for key in (0, 12, 24, 24, 36) if key <= lowest - (22 if key < 36 else 34)]
    banks += [key for key in (84, 96, 108) if key >= highest + 26]
    if not banks:
        return notes
    chosen = rng.random(len(notes)) < rng.uniform(0.02, 0.15)
    chosen[notes[:, ONSET].argmin()] = rng.random() < 0.6
    switches = notes[chosen & (notes[:, ROLE] == Role.MELODY)].copy()
    count = len(switches)
    switches[:, ONSET] -= rng.uniform(0.01, 0.45, count)
    switches[:, END] = switches[:, ONSET] + rng.choice([0.05, 0.1, 0.2, 0.5]) * rng.uniform(0.5, 1.5, count)
    switches[:, PITCH] = rng.choice(banks) + rng.integers(0, 8, count)
    if rng.random() < 0.5:
        switches[:, VELOCITY] = rng.integers(1, 128)
    switches[:, ROLE] = Role.NEITHER
    return np.vstack([notes, switches])


def _with_blips(notes: Notes, rng: Generator) -> Notes:
    """With a pitch tracker's errors: a moment on a wrong partial, or a faint note beside a real one."""
    lengths = notes[:, END] - notes[:, ONSET]
    chosen = np.flatnonzero((rng.random(len(notes)) < rng.uniform(0.03, 0.3)) & (lengths > 0.12))
    blips, count = notes[chosen].copy(), len(chosen)
    seconds, place = rng.uniform(0.005, 0.05, count), rng.integers(3, size=count)
    blips[:, ONSET] += np.choose(place, [-seconds, lengths[chosen], lengths[chosen] * rng.random(count)])
    blips[:, END] = blips[:, ONSET] + seconds
    faint = rng.random(count) < 0.5
    partials = rng.choice([12, 12, -12, 19, 24], count)
    blips[:, PITCH] += np.where(faint & (rng.random(count) < 0.6), rng.integers(-7, 8, count), partials)
    blips[faint, VELOCITY] *= rng.uniform(0.1, 0.5, faint.sum())
    blips[:, ROLE] = Role.NEITHER
    return np.vstack([notes, blips])
