"""Learns a style's automata, and the background that all styles share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.models import context_models
from livestyle.models.automata import Background, Setting, StyleAutomata
from livestyle.models.coding import FIRST_GAP, GAP_TICKS, encode, steps
from livestyle.music.key import SCALES
from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody
from livestyle.training.calibrate_detector import calibrate, held_out_evidence
from livestyle.training.sdfa import Learned, learn_sdfa

_REPEATS = 0.6  # what one tune does n times counts n to this power: tunes repeat themselves
_CLIPPED = 0.005  # the share of notes cut short in training, as players cut them in any style
_STRAY = 0.02  # the share of notes that follow the prior, so that no one slip rules a style out
_BACK_OFF_NOTES = 20.0
_BORROWING = 0.7  # how far a style takes on what each further feature of a state means to its prior
_POOL_NOTES = 20_000  # the most that one style adds to the pool
_FOLDS = 4
_MAJOR = np.isin(np.arange(12), SCALES["major"]) + 0.3 * np.isin(np.arange(12), SCALES["major pentatonic"])


def learn_automata(
    melodies: Sequence[Melody], background: Background, *, base: StyleAutomata | None = None, seed: int = 0
) -> StyleAutomata:
    """Where the tunes say little, the views back off to `base`, or else to all styles pooled."""
    return _learn(melodies, base or background.music, seed)


def learn_background(styles: Sequence[Sequence[Melody]], seed: int = 0) -> Background:
    """The pool of all styles, random notes, and weights calibrated by cross-validation among the styles."""
    generator = np.random.default_rng(seed)
    evidence = []
    for fold in range(_FOLDS):
        # Neighbouring files are often parts of one work, so they are held out together.
        cuts = [(s, len(s) * fold // _FOLDS, len(s) * (fold + 1) // _FOLDS) for s in styles if len(s) > 1]
        kept = [[*style[:start], *style[end:]] for style, start, end in cuts]
        if len(kept) > 1:
            music = _learn(_pool(kept, generator), None, seed)
            learned = [_learn(style, music, seed) for style in kept]
            evidence += held_out_evidence(
                learned, [style[start:end] for style, start, end in cuts], generator
            )
    pool = _pool(styles, generator)
    music = _learn(pool, None, seed)
    noise = _learn([_scrambled(melody, generator) for melody in pool], None, seed)
    return Background(music, noise, *calibrate(evidence))


def _learn(melodies: Sequence[Melody], prior: StyleAutomata | None, seed: int) -> StyleAutomata:
    melodies = [melody for melody in melodies if len(melody)]
    if not melodies:
        raise LivestyleError("there are no notes to learn from")
    timed = [melody for melody in melodies if melody.metrical]
    if prior and not timed:
        learned = Learned(prior.sdfa, prior.alpha, np.nan)
    else:
        learned = learn_sdfa([encode(melody) for melody in timed or melodies], seed=seed)
    return StyleAutomata(*learned, _learn_views(melodies, prior, seed), _learn_setting(melodies))


def _learn_views(melodies: Sequence[Melody], prior: StyleAutomata | None, seed: int) -> NDArray[np.uint8]:
    counts, generator = np.zeros(context_models.CELL_COUNT), np.random.default_rng(seed)
    for melody in melodies:
        clipped = np.where(generator.random(len(melody)) < _CLIPPED, 1, melody.length_ticks)
        found = context_models.cells(
            context_models.note_rows(replace(melody, length_ticks=clipped)), metrical=melody.metrical
        )
        seen, times = np.unique(found[found >= 0], return_counts=True)
        counts[seen] += times**_REPEATS
    priors = context_models.to_probabilities(prior.costs) if prior else np.ones(context_models.CELL_COUNT)
    smoothed = map(_smooth, context_models.tables(counts), context_models.tables(priors))
    own = np.concatenate([table.ravel() for table in smoothed])
    return context_models.to_costs((1 - _STRAY) * own + _STRAY * priors if prior else own)


def _smooth(counts: NDArray[Any], prior: NDArray[Any]) -> NDArray[Any]:
    """Interpolate from no state to the whole one, a feature at a time."""
    features = counts.ndim - 1
    table = earlier = np.ones(1)
    for known in range(features + 1):
        seen = counts.sum(axis=tuple(range(known, features)), keepdims=True)
        if known:
            seen[(slice(None),) * (known - 1) + (0,)] = 0  # an unknown feature adds nothing
        general = prior[(slice(None),) * known + (slice(1),) * (features - known)]
        guess = table * (general / earlier) ** _BORROWING
        guess *= _BACK_OFF_NOTES / guess.sum(axis=-1, keepdims=True)
        table, earlier = (seen + guess) / (seen.sum(axis=-1, keepdims=True) + _BACK_OFF_NOTES), general
    return table


def _learn_setting(melodies: Sequence[Melody]) -> Setting:
    meter = Counter(melody.meter for melody in melodies).most_common(1)[0][0]
    placed_gaps = np.zeros((CYCLE_TICKS, len(GAP_TICKS)), np.float32)
    shares, finals = np.full(12, 1e-4), np.zeros(12)
    rotations = np.array([np.roll(_MAJOR, tonic) for tonic in range(12)])
    for melody in melodies:
        if melody.metrical:
            gaps = steps(melody.pitches, melody.onset_ticks)[0::2] - FIRST_GAP
            np.add.at(placed_gaps, (melody.places()[:-1], gaps), 1)
        # Each tune is heard in the seven-note scale that fits it best.
        heard = np.bincount(melody.pitches % 12, minlength=12) / len(melody)
        tonic = int((rotations @ heard).argmax())
        shares += np.roll(heard, -tonic)
        finals[(melody.pitches[-1] - tonic) % 12] += 1
    return Setting(meter, placed_gaps, (shares / shares.sum()).astype(np.float32), int(finals.argmax()))


def _pool(styles: Sequence[Sequence[Melody]], generator: np.random.Generator) -> list[Melody]:
    pool = []
    for style in styles:
        order = generator.permutation(len(style))
        notes_before = np.cumsum([0, *(len(style[i]) for i in order)])[:-1]
        pool += [style[i] for i in order[notes_before < _POOL_NOTES]]
    return pool


def _scrambled(melody: Melody, generator: np.random.Generator) -> Melody:
    """Random pitches, from all keys or the white ones, in the tune's rhythm or in a random one."""
    keys = np.arange(48, 48 + generator.integers(12, 49))
    if len(keys) > 16 and generator.random() < 0.4:
        keys = keys[np.isin(keys % 12, SCALES["major"])]
    melody = replace(melody, pitches=generator.choice(keys, len(melody)))
    if generator.random() < 0.5:
        return melody
    lengths = [2, 3, 3, 4, 6, 6, 8, 9, 12, 12, 18, 24] if generator.random() < 0.6 else range(1, 25)
    gaps = generator.choice(generator.choice(lengths, generator.integers(1, 13)), len(melody))
    return replace(melody, onset_ticks=np.cumsum(gaps) - gaps, length_ticks=gaps)
