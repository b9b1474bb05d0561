"""Whether a style's bar lines mean anything."""

from collections.abc import Sequence

import numpy as np

from livestyle.models.backoff import Floats
from livestyle.models.steps import RESTART, melody_steps
from livestyle.music.meter import CYCLE_TICKS
from livestyle.music.notes import Melody

# Metrical styles lie between 0.1 and 0.6, and chant at 0.
MIN_EXPLAINED_SHARE = 0.05
MIN_EVIDENCE_NATS = 50.0


def has_pulse(melodies: Sequence[Melody]) -> bool:
    """Return whether a note's place in the bar says enough about its length to show a pulse."""
    steps = [melody_steps(melody) for melody in melodies if melody.metrical]
    if not steps:
        return False
    places, _, gaps, _ = np.concatenate(steps).T
    cells = (places * CYCLE_TICKS + gaps - 1)[gaps != RESTART]
    joint = np.bincount(cells, minlength=CYCLE_TICKS**2).reshape(CYCLE_TICKS, -1).astype(np.float64)
    lengths = _entropy_nats(joint.sum(axis=0))
    if lengths < MIN_EVIDENCE_NATS:  # nearly all notes are equally long: trust the bar lines
        return True
    explained = lengths + _entropy_nats(joint.sum(axis=1)) - _entropy_nats(joint)
    return explained >= MIN_EXPLAINED_SHARE * lengths


def _entropy_nats(counts: Floats) -> float:
    """Return the entropy summed over the whole sample, with Miller and Madow's correction for its size."""
    seen = counts[counts > 0]
    return float(-seen @ np.log(seen / seen.sum()) + (len(seen) - 1) / 2)
