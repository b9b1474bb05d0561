"""Made-up tunes of a known scale, tonic and rhythm, for testing what training finds."""

from dataclasses import replace

import numpy as np

from livestyle.models.torus import Mixture, Torus
from livestyle.music.key import SCALES
from livestyle.music.meter import Meter
from livestyle.music.notes import Melody
from livestyle.training.corpus import Corpus

# Each is a choice of figures, given as gaps in ticks, that fill one beat or two.
EVEN = ((12,), (6, 6), (6, 6), (24,))
TRIPLETS = ((4, 4, 4), (8, 4), (4, 4, 4), (12,))
SYNCOPATED = ((6, 12, 6), (9, 9, 6), (6, 6))


def tune(seed, scale="major", figures=EVEN, tonic=0, bars=16, meter=None):
    """A walk along the scale that is drawn to the tonic triad on long notes, and ends on the tonic."""
    random, degrees, meter = np.random.default_rng(seed), SCALES[scale], meter or Meter()
    gaps = []
    for _ in range(bars - 1):
        bar = []
        while sum(bar) < meter.bar_ticks:
            figure = figures[random.integers(len(figures))]
            bar += figure if sum(bar) + sum(figure) <= meter.bar_ticks else []
        gaps += bar
    ladder = np.array([octave + degree for octave in (-12, 0, 12) for degree in degrees])
    rung, pitches = len(degrees), []
    for gap in gaps:
        chances = np.exp(-abs(np.arange(len(ladder)) - rung) - abs(ladder - 4) / 8)
        chances[rung] /= 4
        chances[np.isin(ladder % 12, (0, 3, 4, 7))] *= 4 if gap >= 12 else 1.3
        rung = random.choice(len(ladder), p=chances / chances.sum())
        pitches.append(ladder[rung])
    lengths = np.array([*gaps, meter.bar_ticks])
    return Melody(
        60 + tonic + np.array([*pitches, 0]), np.cumsum(lengths) - lengths, lengths, meter, f"tune {seed}"
    )


def tunes(count, scale="major", figures=EVEN, first_seed=0, **options):
    """In all keys."""
    seeds = range(first_seed, first_seed + count)
    return [tune(seed, scale, figures, tonic=seed * 5 % 12, **options) for seed in seeds]


def chant(seed, notes=150):
    """Eighths with a quarter now and then, wherever it happens to fall."""
    pitches = tune(seed, "dorian", bars=notes // 3).pitches[-notes:]
    lengths = np.random.default_rng(seed).choice([6, 12], len(pitches), p=[0.85, 0.15])
    return Melody(pitches, np.cumsum(lengths) - lengths, lengths, Meter())


def transposed(melody, semitones):
    return replace(melody, pitches=melody.pitches + semitones)


def torus(scale="major", figures=EVEN, count=12, weight=1.0, **options):
    """Counted from tunes in C, with no EM."""
    melodies = [tune(seed, scale, figures, **options) for seed in range(count)]
    return Torus(Corpus.of(melodies).written_counts(), weight=weight)


def mixture(*tori):
    switches = np.random.default_rng(0).uniform(0.001, 0.002, (len(tori), len(tori), 12))
    switches[range(len(tori)), range(len(tori)), 0] = 1
    return Mixture(tori, switches)
