"""Finds each component's tonic. EM cannot, since a component is as likely with any degree called 1."""

from collections.abc import Sequence

import numpy as np

from livestyle.models.backoff import Floats, normalised, tally
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Melody
from livestyle.training import em
from livestyle.training.corpus import Corpus

IMAGINED_ENDINGS = 4.0  # spread like the long notes, so that the ends of two or three tunes decide nothing
FULL_THIRD_SHARE = 0.09


def find_tonics(melodies: Sequence[Melody], corpus: Corpus, parameters: em.Parameters) -> list[int]:
    """Return each component's tonic.

    That is the degree on which tunes end and long, strong notes rest, and that has a third and a fifth
    above it.
    """

    def degrees(note_weights: Floats) -> Floats:
        sample = em.Sample(corpus, np.arange(len(melodies)), note_weights)
        counts = sample.expect(parameters).counts.emissions
        reached = (corpus.symbol_steps[:, 3, None] - np.arange(12)) % 12
        return np.stack([tally(reached, table, 12) for table in counts.transpose(2, 0, 1)])

    last_notes = np.zeros(len(corpus.steps))
    last_notes[np.cumsum(corpus.tune_notes) - 1] = 1
    common = normalised(degrees(np.ones(len(corpus.steps))) + 1e-9)
    resting = normalised(degrees(np.concatenate([_repose(melody) for melody in melodies])) + 1e-3 * common)
    closing = normalised(degrees(last_notes) + IMAGINED_ENDINGS * resting)

    def above(shares: Floats, semitones: int) -> Floats:
        return np.roll(shares, -semitones, axis=1)

    third = np.maximum(above(common, 3), above(common, 4))
    triad = common + third + above(common, 7)
    # Restyling puts tonic on tonic, so a tonic with no third would take the player's mode away.
    has_third = np.minimum(third / FULL_THIRD_SHARE, 1)
    return (closing + resting + above(resting, 7) / 2 + 2 * triad + has_third).argmax(axis=1).tolist()


def _repose(melody: Melody) -> Floats:
    """Return how restful each note is: more if it is longer than usual, and most on a strong beat."""
    gaps = np.diff(melody.onset_ticks, append=melody.onset_ticks[-1] + melody.length_ticks[-1])
    strong = (melody.places() % (2 * BEAT_TICKS) == 0) & melody.metrical
    return np.clip(gaps / max(1, np.median(gaps)) - 1, 0, 3) * (1 + strong)
