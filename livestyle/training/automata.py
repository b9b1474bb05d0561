"""Learns a style's automata, and the background that all styles share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livestyle.errors import LivestyleError
from livestyle.harmony.tracker import melody_keys
from livestyle.kernels.note_features import PITCH_FEATURES, describe
from livestyle.models.automata import Background, Setting, StyleAutomata
from livestyle.models.coding import FIRST_GAP, GAP_TICKS, encode, steps
from livestyle.models.costs import Costs
from livestyle.models.feature_sdfa import ALPHABETS, STRETCH_NOTES, FeatureSdfa
from livestyle.models.note_features import FEATURE_NUMBERS, UNKNOWN, note_rows
from livestyle.music.key import SCALES
from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody
from livestyle.training.calibrate_detector import calibrate, held_out_evidence
from livestyle.training.context_models import learn_context_models
from livestyle.training.feature_sdfa import Stretches, learn_feature_sdfa
from livestyle.training.sdfa import Learned, learn_sdfa

_CLIPPED = 0.005  # the share of notes cut short in training, because players cut some short in any style
_POOL_NOTES = 20_000  # the most that one style adds to the pool
_FOLDS = 4
_RUNS = 16
_ALLOWANCE_NATS = 2.0  # divided by the number of tunes; more begins to take other styles' tunes
_FEWEST_TUNES = 5
_SCALE_TUNES = 100  # enough to tell which degrees a style uses


def learn_automata(
    melodies: Sequence[Melody], background: Background, *, base: StyleAutomata | None = None, seed: int = 0
) -> StyleAutomata:
    """Return a style's automata. Where the tunes say little, they lean on `base`, or else on the pool."""
    return _learn(melodies, background.music, base, seed)


def learn_background(styles: Sequence[Sequence[Melody]], seed: int = 0) -> Background:
    """Return the pool of all styles, a model of random notes, and weights fitted by cross-validation."""
    generator = np.random.default_rng(seed)
    excerpts = []
    for fold in range(_FOLDS):
        splits = [_split(style, fold) for style in styles if len(style) > 1]
        if len(splits) > 1:
            music = learn_pool([kept for kept, _ in splits], seed)
            learned = [learn_to_detect(kept, music, seed) for kept, _ in splits]
            excerpts += held_out_evidence(learned, [held_out for _, held_out in splits], generator)
    music = learn_pool(styles, seed)
    noise = learn_to_detect([_scrambled(m, generator) for m in _pool(styles, generator)], music, seed)
    return Background(music, noise, *calibrate(excerpts))


def learn_pool(styles: Sequence[Sequence[Melody]], seed: int = 0) -> StyleAutomata:
    """Return the automata of music in general, learned from a fair share of every style."""
    return _learn(_pool(styles, np.random.default_rng(seed)), None, None, seed)


def learn_to_detect(melodies: Sequence[Melody], pool: StyleAutomata, seed: int = 0) -> StyleAutomata:
    """Return the pool with only the detector's tables learned afresh, which is all that a fold needs."""
    context_costs, feature_sdfas = _learn_evidence(melodies, pool, None, seed)
    return replace(
        pool,
        context_costs=context_costs,
        feature_sdfas=feature_sdfas,
        allowance_nats=_allowance_nats(melodies),
    )


def _learn(
    melodies: Sequence[Melody], pool: StyleAutomata | None, base: StyleAutomata | None, seed: int
) -> StyleAutomata:
    melodies = [melody for melody in melodies if len(melody)]
    if not melodies:
        raise LivestyleError("there are no notes to learn from")
    timed, prior = [melody for melody in melodies if melody.metrical], base or pool
    if prior and not timed:
        learned = Learned(prior.sdfa, prior.alpha, np.nan)
    else:
        learned = learn_sdfa([encode(melody) for melody in timed or melodies], seed=seed)
    evidence = _learn_evidence(melodies, pool, base, seed)
    # A base has already filled in what the tunes leave open, and the pool has tunes enough.
    allowance_nats = _allowance_nats(melodies) if pool and not base else 0.0
    return StyleAutomata(*learned, *evidence, allowance_nats, _learn_setting(melodies))


def _allowance_nats(melodies: Sequence[Melody]) -> float:
    """Return the evidence that a style is credited with for each note, because its tunes are few.

    Automata learned from a few tunes predict new tunes of their own style badly. Without the allowance,
    a well-trained neighbour would be named in most of them.
    """
    return _ALLOWANCE_NATS / max(len(melodies), _FEWEST_TUNES)


def _stretches(melodies: Sequence[Melody], generator: np.random.Generator) -> Stretches:
    notes = []
    for melody in melodies:
        lengths = np.where(generator.random(len(melody)) < _CLIPPED, 1, melody.length_ticks)
        rows = note_rows(replace(melody, length_ticks=lengths))
        for first in range(0, len(rows), STRETCH_NOTES):
            notes.append(describe(rows[first : first + STRETCH_NOTES], 0, melody.metrical))
    sizes = [len(melody) for melody in melodies]
    ages = np.concatenate([np.arange(size) % STRETCH_NOTES for size in sizes])
    return Stretches(np.concatenate(notes), np.arange(len(sizes)).repeat(sizes), ages)


def _learn_evidence(
    melodies: Sequence[Melody], pool: StyleAutomata | None, base: StyleAutomata | None, seed: int
) -> tuple[Costs, tuple[FeatureSdfa, ...]]:
    """Return the context models, and an Sdfa for each alphabet.

    The alphabets that need rhythm skip the tunes that have no true bar lines.
    """
    stretches, prior = _stretches(melodies, np.random.default_rng(seed)), base or pool
    timed = stretches.select(stretches.notes[:, 0, FEATURE_NUMBERS["place"]] != UNKNOWN)
    return learn_context_models(stretches, prior.context_costs if prior else None), tuple(
        learn_feature_sdfa(
            alphabet,
            stretches if set(alphabet) <= set(PITCH_FEATURES) else timed,
            pool.feature_sdfas[i] if pool else None,
            base.feature_sdfas[i] if base and base.feature_sdfas else None,
        )
        for i, alphabet in enumerate(ALPHABETS)
    )


def _learn_setting(melodies: Sequence[Melody]) -> Setting:
    meter = Counter(melody.meter for melody in melodies).most_common(1)[0][0]
    placed_gaps = np.zeros((CYCLE_TICKS, len(GAP_TICKS)), np.float32)
    for melody in melodies:
        if melody.metrical:
            gaps = steps(melody.pitches, melody.onset_ticks)[0::2] - FIRST_GAP
            np.add.at(placed_gaps, (melody.places()[:-1], gaps), 1)
    shares, finals = np.full(12, 1e-4), np.zeros(12)
    for melody in melodies[:: 1 + len(melodies) // _SCALE_TUNES]:
        degrees = (melody.pitches - [key.signature for key in melody_keys(melody)]) % 12
        shares += np.bincount(degrees, minlength=12) / len(melody)
        finals[degrees[-1]] += 1
    return Setting(meter, placed_gaps, (shares / shares.sum()).astype(np.float32), int(finals.argmax()))


def _split(melodies: Sequence[Melody], fold: int) -> tuple[list[Melody], list[Melody]]:
    """Return the melodies that this fold learns from, and those that it holds out.

    Neighbouring files are often parts of one work, so they are dealt to the folds in runs.
    """
    runs = min(_RUNS, len(melodies))
    folds = [(i * runs // len(melodies) % _FOLDS, melody) for i, melody in enumerate(melodies)]
    return [m for own, m in folds if own != fold], [m for own, m in folds if own == fold]


def _pool(styles: Sequence[Sequence[Melody]], generator: np.random.Generator) -> list[Melody]:
    """Return random tunes of each style, up to a limit, so that the largest styles do not swamp the rest."""
    pool = []
    for style in styles:
        order = generator.permutation(len(style))
        notes_before = np.cumsum([0, *(len(style[i]) for i in order)])[:-1]
        pool += [style[i] for i in order[notes_before < _POOL_NOTES]]
    return pool


def _scrambled(melody: Melody, generator: np.random.Generator) -> Melody:
    """Return random pitches, from all keys or the white ones, in the tune's rhythm or in a random one."""
    keys = np.arange(48, 48 + generator.integers(12, 49))
    if len(keys) > 16 and generator.random() < 0.4:
        keys = keys[np.isin(keys % 12, SCALES["major"])]
    melody = replace(melody, pitches=generator.choice(keys, len(melody)))
    if generator.random() < 0.5:
        return melody
    lengths = [2, 3, 3, 4, 6, 6, 8, 9, 12, 12, 18, 24] if generator.random() < 0.6 else range(1, 25)
    gaps = generator.choice(generator.choice(lengths, generator.integers(1, 13)), len(melody))
    return replace(melody, onset_ticks=np.cumsum(gaps) - gaps, length_ticks=gaps)
