"""Examples for the beat tracker: scores with true bar lines, played by a made-up musician.

No performance with known beats is free to ship a model from, so the tempo curves, touch, pedalling and
drum parts are all invented here, over a wide range.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic
from numpy.random import Generator

from livestyle.beats.signs import Floats, Playing, drum_pitch, mapped

# The share of each folder among the examples. Only these folders are free to ship a model from.
PLAYED_SHARES = {
    "songs/lied": 26, "songs/pop": 12, "songs/chorale": 4, "songs/jazz": 2, "songs/blues": 1,
    "melodies/classical": 17, "melodies/lied": 8, "melodies/jazz": 13, "melodies/blues": 4,
    "melodies/pop": 4, "melodies/reel": 3, "melodies/jig": 3, "melodies/hornpipe": 2,
    "melodies/chorale": 2, "melodies/japanese": 0.5, "melodies/ragtime": 0.5,
}  # fmt: skip
GRID_SHARES = {
    "songs/lied": 14, "songs/pop": 15, "songs/chorale": 2, "songs/jazz": 1.5, "songs/blues": 0.5,
    "melodies/classical": 11, "melodies/lied": 12, "melodies/jazz": 6, "melodies/blues": 2,
    "melodies/pop": 14, "melodies/reel": 6, "melodies/jig": 5, "melodies/hornpipe": 4,
    "melodies/chorale": 3, "melodies/japanese": 1, "melodies/ragtime": 0.5, "melodies/gregorian": 2.5,
}  # fmt: skip
READER_SHARES = {
    "songs/lied": 19, "songs/pop": 8, "songs/chorale": 7, "songs/jazz": 1, "songs/blues": 0.5,
    "melodies/classical": 17, "melodies/lied": 11, "melodies/jazz": 11, "melodies/blues": 3,
    "melodies/pop": 10, "melodies/reel": 5, "melodies/jig": 5, "melodies/hornpipe": 3.5,
    "melodies/chorale": 3, "melodies/japanese": 1, "melodies/ragtime": 0.7, "melodies/gregorian": 2.5,
}  # fmt: skip
_TRIADS = np.array([(root, root + third, root + 7) for root in range(12) for third in (4, 3)])
_KICK, _SNARE, _HAT = 36, 38, 42


class Piece(NamedTuple):
    """A score timed in beats from a bar line. The notes have a fifth column, their track."""

    style: str
    notes: Floats
    pedals: Floats
    bar_beats: int
    compound: bool
    beat_seconds: float


def read_pieces(data: Path, folder: str, split: str) -> list[Piece]:
    kind, style = folder.split("/")
    with (data / kind / "index.csv").open(encoding="utf-8") as index:
        rows = [row for row in csv.DictReader(index) if (row["style"], row["split"]) == (style, split)]
    free = [row for row in rows if "NC" not in row["licence"] and "GPL" not in row["licence"]]
    pieces = (_read_piece(data / kind / row["file"], style) for row in free)
    return [piece for piece in pieces if piece]


def _read_piece(path: Path, style: str) -> Piece | None:
    score = symusic.Score(path)
    count, unit = score.time_signatures[0].numerator, score.time_signatures[0].denominator
    compound = count in (6, 9, 12)
    bar_beats, beat_quarters = (count // 3, 12 / unit) if compound else (count, 4 / unit)
    notes, pedals = [], [np.empty((0, 2))]
    for number, track in enumerate(score.tracks):
        found = track.notes.numpy()
        columns = found["time"], found["time"] + found["duration"], found["pitch"], found["velocity"]
        notes.append(np.column_stack([*columns, np.full(len(found["time"]), number)]).astype(float))
        pedals.append(np.array([(pedal.time, pedal.end) for pedal in track.pedals]).reshape(-1, 2))
    table = _in_order(np.concatenate(notes))
    if bar_beats not in (2, 3, 4) or len(table) < 24:
        return None
    beat_pulses = score.tpq * beat_quarters
    table[:, :2] /= beat_pulses
    beat_seconds = 60 / score.tempos[0].qpm * beat_quarters
    return Piece(style, table, max(pedals, key=len) / beat_pulses, bar_beats, compound, beat_seconds)


def _in_order(notes: Floats) -> Floats:
    return notes[np.argsort(notes[:, 0], kind="stable")]


def renotated(piece: Piece, scale: float, bar_beats: int) -> Piece:
    """The same music with each beat written as `scale` beats."""
    notes, seconds = piece.notes * (scale, scale, 1, 1, 1), piece.beat_seconds / scale
    return piece._replace(notes=notes, pedals=piece.pedals * scale, bar_beats=bar_beats, beat_seconds=seconds)


def excerpt(piece: Piece, start: float, end: float) -> Piece:
    notes = piece.notes[slice(*np.searchsorted(piece.notes[:, 0], [start - 0.04, end - 0.04]))].copy()
    notes[:, 1] = notes[:, 1].clip(max=end)
    return piece._replace(
        notes=notes, pedals=piece.pedals[slice(*np.searchsorted(piece.pedals[:, 0], [start, end]))]
    )


def rescored(piece: Piece, random: Generator, *, left_hand: bool = True) -> Piece:
    """Perhaps without its melody, or with drums, a left hand or a canon: textures that the scores lack."""
    notes, chance = piece.notes, random.random()
    if notes[:, 4].any():
        if piece.style in ("lied", "pop") and chance < (0.6 if piece.style == "lied" else 0.1):
            notes = notes[notes[:, 4] > 0]
        elif piece.style in ("pop", "jazz", "blues") and chance > 0.75:
            notes = np.concatenate([notes, _drums(piece, random)])
    elif left_hand and piece.style not in ("jazz", "blues") and chance > 0.68:
        notes = np.concatenate([notes, _left_hand(piece, random)])
    elif piece.style in ("classical", "reel", "jig") and chance < 0.25:
        voices = [notes]
        for semitones in random.choice([-12, -19, -24, -17], random.integers(1, 3), replace=False):
            later = piece.bar_beats * random.integers(1, 6)
            voices.append(notes + np.array([later, later, semitones, 0, 1]))
        notes = np.concatenate(voices)
    return piece._replace(notes=_in_order(notes))


def _left_hand(piece: Piece, random: Generator) -> Floats:
    """The triads that fit the melody best, held, repeated, as oom-pah or broken."""
    notes, bar_beats = piece.notes, piece.bar_beats
    span = bar_beats // 2 if bar_beats != 3 and random.random() < 0.5 else bar_beats
    spans, classes = (notes[:, 0] // span).astype(int), notes[:, 2].astype(int) % 12
    weights = np.zeros((spans[-1] + 1 - spans[0], 12))
    np.add.at(weights, (spans - spans[0], classes), notes[:, 1] - notes[:, 0])
    fits = (weights + weights.mean(axis=0))[:, _TRIADS % 12] @ (1.1, 1, 1)
    voicing = _TRIADS[fits.argmax(axis=1)]
    voicing = np.column_stack([voicing[:, 0], voicing + 12]) + 36  # the bass, and the chord above it
    parts = 3 if piece.compound else random.choice([2, 2, 4] if piece.beat_seconds > 0.5 else [1, 2])
    pattern = random.integers(6)
    if pattern == 0:
        hits = [(0, span, voice) for voice in range(random.choice([1, 4, 4]))]
    elif pattern < 4:
        step = 1 / parts if random.random() < 0.25 else 1
        hits = [(0, span if pattern == 1 else step, 0)]
        hits += [
            (at, step, voice) for at in np.arange(step * (pattern == 3), span, step) for voice in (1, 2, 3)
        ]
    else:
        order = [1, 2, 3] if span * parts % 3 == 0 else [1, 3, 2, 3] if pattern == 4 else [0, 1, 2, 3]
        hits = [(n / parts, 1 / parts, order[n % len(order)]) for n in range(span * parts)]
    at, length, voice = np.array(hits).T
    onsets = ((spans[0] + np.arange(len(weights)))[:, None] * span + at).ravel()
    ends, pitches = onsets + np.tile(length, len(weights)), voicing[:, voice.astype(int)].ravel()
    rows = np.column_stack([onsets, ends, pitches, np.full(len(onsets), 80), np.ones(len(onsets))])
    return rows[onsets >= notes[0, 0] - 0.01]


def _drums(piece: Piece, random: Generator) -> Floats:
    start, end = piece.notes[0, 0] // 4 * 4, piece.notes[-1, 0]
    off = 2 / 3 if piece.style != "pop" else 0.5
    kicks = [
        0,
        *(
            at
            for at, odds in ((1, 0.2), (1 + off, 0.3), (2, 0.7), (2 + off, 0.4), (3, 0.2), (3 + off, 0.2))
            if random.random() < odds
        ),
    ]
    hats = np.add.outer(np.arange(4), [[0], [0, off], [0, off], [off]][random.integers(4)]).ravel()
    hits = [(at, _KICK) for at in kicks] + [(at, _HAT) for at in hats]
    hits += [(at, _SNARE) for at in ([1, 3] if random.random() < 0.9 else [2])]
    rows = [
        (bar + at, bar + at + 0.1, drum_pitch(key), 90, 9)
        for bar in np.arange(start, end + 1, 4)
        for at, key in hits
    ]
    return np.array(rows)[random.random(len(rows)) < 0.95]


def with_beat_dropped(piece: Piece, beat: int) -> Piece:
    """As a player who miscounts would play it."""
    notes = piece.notes[(piece.notes[:, 0] + 0.04) // 1 != beat]
    notes[:, :2] -= (notes[:, :2] > beat) * (notes[:, :1] > beat) + (notes[:, :2] - beat).clip(0, 1) * (
        notes[:, :1] <= beat
    )
    return piece._replace(notes=notes, pedals=piece.pedals - (piece.pedals[:, :1] > beat))


def with_beat_added(piece: Piece, beat: int) -> Piece:
    """As a player who waits a beat too long after this one would play it."""
    notes = piece.notes.copy()
    notes[notes[:, 0] + 0.04 >= beat + 1, 0] += 1
    notes[(notes[:, 0] >= beat + 1) | (notes[:, 1] > beat + 0.75), 1] += 1
    return piece._replace(notes=notes, pedals=piece.pedals + (piece.pedals[:, :1] >= beat + 1))


def top_voice(piece: Piece) -> Piece:
    """The highest note of each onset, unless a higher one is still sounding."""
    notes = piece.notes[np.lexsort((-piece.notes[:, 2], piece.notes[:, 0]))]
    kept, end, top = [], 0.0, 0.0
    for index, (onset, note_end, pitch) in enumerate(notes[:, :3].tolist()):
        if onset > end - 0.05 or pitch > top:
            kept.append(index)
            end, top = note_end, pitch
    return piece._replace(notes=notes[kept] * (1, 1, 1, 1, 0), pedals=piece.pedals[:0])


def figured(chorale: Piece, random: Generator) -> Piece:
    """A prelude in one line, in any meter: each chord of a chorale is broken into a figure."""
    notes, bar_beats, compound = chorale.notes, int(random.choice([2, 3, 4, 4])), random.random() < 0.2
    span = bar_beats // 2 if bar_beats != 3 and random.random() < 0.5 else bar_beats
    parts = random.choice([3, 6]) if compound else random.choice([2, 3, 4, 4, 4])
    scale = np.flatnonzero(
        np.isin(
            range(128), np.bincount(notes[:, 2].astype(int) % 12).argsort()[-7:] + 12 * np.arange(11)[:, None]
        )
    )
    rows = []
    for beat in range(int(notes[-1, 0])):
        if beat == 0 or (beat * span % bar_beats == 0 and random.random() < 0.25):
            size = parts * random.choice([1, span, span])
            voices = (
                np.cumsum([random.choice([0, 0, 3, 3, 1, 2]), *random.choice([-1, 1, 1, 2], size - 1)]) % 4
            )
            weak = np.arange(size) % parts > 0
            turns = random.choice([-1, 1], size) * (random.random(size) < random.choice([0, 0.4, 0.8])) * weak
            sounds = random.random(size) > random.choice([0, 0, 0.4]) * np.where(weak, 1, 0.3)
        chord = np.sort(notes[(notes[:, 0] <= beat) & (notes[:, 1] > beat), 2])
        for n in range(span * parts if len(chord) else 0):
            pitch = chord[voices[n % size] % len(chord)]
            if turns[n % size] and rows:  # a step along the scale from the note before
                pitch = scale[np.searchsorted(scale, rows[-1][2]) + turns[n % size]]
            if sounds[n % size]:
                rows.append((beat * span + n / parts, 0, pitch, 80, 0))
    line = np.array(rows) + np.array([0, 0, random.integers(13), 0, 0])
    line[:, 1] = np.append(line[1:, 0], line[-1, 0] + 1)
    return Piece("classical", line, np.empty((0, 2)), bar_beats, compound, parts * random.uniform(0.12, 0.3))


def varied(piece: Piece, random: Generator) -> Piece:
    """A line in another key, with some notes changed or merged, so that it is not learned by heart."""
    notes, count = piece.notes.copy(), len(piece.notes)
    changed = np.flatnonzero(random.random(count) < random.uniform(0, 0.12))
    notes[changed, 2] = notes[(changed + random.integers(-3, 4, len(changed))).clip(0, count - 1), 2]
    notes[:, 2] += random.integers(-7, 8)
    merged = random.random(count) < random.uniform(0, 0.2) * (notes[:, 0] % 1 > 0.1)
    merged[0] = False
    kept = np.flatnonzero(~merged)
    notes[kept, 1] = np.maximum.reduceat(notes[:, 1], kept)
    return piece._replace(notes=notes[kept])


def with_touch(piece: Piece, random: Generator) -> Piece:
    """With a player's loudness, articulation and pedalling, unless it has its own."""
    notes, count, pedals = piece.notes.copy(), len(piece.notes), piece.pedals
    onsets, lengths = notes[:, 0], notes[:, 1] - notes[:, 0]
    if notes[notes[:, 2] >= 0, 3].std() > 3:
        return piece._replace(pedals=pedals if random.random() < 0.7 else pedals[:0])
    if random.random() < (0.4 if piece.style in ("jazz", "blues") else 0.85):
        strength = (onsets % 1 < 0.01) + 0.7 * (onsets % piece.bar_beats < 0.01)
        notes[:, 3] += (
            random.uniform(-1, 4) * strength
            + random.uniform(0, 4) * np.log2(lengths.clip(0.1, 2))
            + random.uniform(0, 0.5) * (notes[:, 2] - 60)
            + random.normal(0, random.uniform(3, 10), count)
            + 10 * np.sin(onsets / random.uniform(1, 5))
        )
    held = random.choice([1.1, 1.0, 0.85, 0.6]) * np.exp(random.normal(0, random.uniform(0.03, 0.3), count))
    detached = random.random(int(onsets[-1]) // 4 + 1)[(onsets // 4).astype(int)] < random.choice(
        [0, 0.2, 0.5]
    )
    held[detached & (lengths <= 1)] *= 0.45
    notes[:, 1] = onsets + np.minimum(lengths * held, lengths + 0.1)
    if notes[:, 4].any() and random.random() < 0.55:
        changes = np.unique(onsets[(lengths >= 0.5) | (onsets % 1 == 0)])
        odds = np.where(
            changes % piece.bar_beats == 0, 0.85, random.random() * np.where(changes % 1, 0.3, 0.9)
        )
        changes = changes[random.random(len(changes)) < odds]
        presses = changes[:-1] + random.uniform(0.05, 0.3, len(changes[1:])) * np.diff(changes).clip(max=1.5)
        releases = changes[1:] + random.normal(0.02, 0.06, len(presses))
        pedals = np.column_stack([presses, releases])[random.random(len(presses)) < random.uniform(0.3, 1.3)]
    return piece._replace(notes=notes, pedals=pedals)


def restressed(piece: Piece, random: Generator) -> Piece:
    """With loudness that follows the phrasing and not the bar: swells, and a stress on any part of it."""
    notes, onsets = piece.notes.copy(), piece.notes[:, 0]
    period = random.choice([1, 2, piece.bar_beats])
    stressed = abs(onsets % period - random.integers(2 * period) / 2) < 0.01
    knots = np.arange(onsets[0], onsets[-1] + 2, random.uniform(0.5, 2))
    notes[:, 3] = (
        70
        + random.uniform(0, 10) * stressed
        + np.interp(onsets, knots, random.normal(0, 10, len(knots)))
        + random.uniform(0, 0.6) * (notes[:, 2] - 60)
        + random.normal(0, random.uniform(2, 7), len(notes))
    )
    return piece._replace(notes=notes)


class Performance(NamedTuple):
    playing: Playing  # in seconds
    note_beats: Floats  # where each note is written
    beat_times: Floats  # of beats 0, 1, 2 and so on


def performed(piece: Piece, random: Generator) -> Performance:
    """At a tempo near the written one, and anywhere from a machine's time to strong rubato."""
    swings = piece.style in ("jazz", "blues")
    steady = swings or random.random() < (0.6 if piece.style == "pop" else 0.15)
    freedom = 0.1 * random.random() if steady else random.uniform(0.2, 1.3)
    beat_seconds = np.clip(piece.beat_seconds * np.exp(random.normal(0, 0.08 if swings else 0.2)), 0.18, 2.6)
    notes = _ornamented(piece, beat_seconds, random)
    steps = np.arange(4 * int(notes[:, 1].max()) + 9)  # sixteenths
    beats = steps[::4] // 4
    drift = np.interp(steps, steps[::32], random.normal(0, 0.08, len(steps[::32])))
    sway = np.interp(steps, steps[::4], random.normal(0, 0.06, len(beats)))
    # Phrases slow down towards their ends, and some end in a pause.
    to_end = -(steps + 1 + 4 * random.integers(2)) % (4 * piece.bar_beats * random.choice([2, 4, 4, 8]))
    slowing = random.uniform(0, 0.3) * np.exp(-to_end / 4) + (random.random(len(steps)) < 0.004)
    paces = np.exp(freedom * (drift + sway + slowing + random.normal(0, 0.06, len(steps))))
    times = np.concatenate([[0], np.cumsum(paces[:-1])]) * beat_seconds / 4

    written = notes[:, 0].copy()
    notes[:, :2] = mapped(notes[:, :2], steps / 4, times)
    error_seconds = random.uniform(0.008, 0.025) if swings else random.choice([0.002, 0.006, 0.01, 0.02])
    _, chords = np.unique(np.rint(written * 48), return_inverse=True)
    errors = random.normal(0, error_seconds, len(notes))[chords]
    errors += random.normal(0, 0.003 + 0.009 * freedom, len(notes))
    notes[:, :2] += errors[:, None]
    order = np.argsort(notes[:, 0], kind="stable")
    playing = Playing(np.ascontiguousarray(notes[order, :4]), mapped(piece.pedals, steps / 4, times))
    return Performance(playing, written[order], times[::4])


def tapped(playing: Playing, random: Generator) -> Playing:
    """The same rhythm on one key."""
    notes = playing.notes.copy()
    notes[:, 1:] = notes[:, :1] * (1, 0, 0) + (random.choice([0, 0.08]), 60, 64)
    return playing._replace(notes=notes)


def _ornamented(piece: Piece, beat_seconds: float, random: Generator) -> Floats:
    """With a few notes missed, and the grace notes and trills that the scores leave out."""
    notes = piece.notes[random.random(len(piece.notes)) > random.choice([0, 0, 0.02, 0.06])]
    if piece.style not in ("classical", "lied") or random.random() < 0.5:
        return notes
    added, quick = [notes], random.uniform(0.06, 0.1) / beat_seconds
    long = (notes[:, 1] - notes[:, 0] > 3 * quick) & (notes[:, 2] > 62) & (notes[:, 0] > 1)
    for onset, end, pitch, velocity, track in notes[long & (random.random(len(notes)) < 0.05)]:
        starts = np.arange(onset + quick, min(end, onset + 1) - quick / 2, quick)
        starts = starts if random.random() < 0.4 else np.array([onset - quick])
        added.append(
            [(at, at + quick, pitch + 2 - n % 2 * 2, velocity - 8, track) for n, at in enumerate(starts)]
        )
    return _in_order(np.concatenate(added))
