"""The general mixture: what major and minor are like, whatever the style."""

from collections.abc import Sequence

import numpy as np

from livestyle.errors import LivestyleError
from livestyle.models.backoff import Floats, tally
from livestyle.models.counts import CELLS, Counts
from livestyle.models.style import MAJOR, MINOR, MODES
from livestyle.models.torus import Mixture, Torus

STYLE_NOTES = 600.0  # the most that one style is worth in each mode; more makes the tables too sure
MAJOR_SHARE = 0.7
# Far rarer than in any corpus. A wrong change of key is heard at once, and a late one hardly at all.
CHANGE_CHANCE = 5e-4


def pool_modes(styles: Sequence[Mixture]) -> Mixture:
    """Return a mixture of two components, which pool the styles' major and their minor sub-styles."""
    modes = []
    for mode in MODES:
        own = [
            [torus.counts for torus in style.components if torus.minor == (mode == MINOR)] for style in styles
        ]
        pooled = [Counts.pool((counts, counts.notes) for counts in parts) for parts in own if parts]
        if not pooled:
            raise LivestyleError("the general model needs both major and minor tunes")
        modes.append(Counts.pool((counts, min(counts.notes, STYLE_NOTES)) for counts in pooled))
    major, minor = _with_one_rhythm(modes)
    return Mixture([Torus(major, weight=MAJOR_SHARE), Torus(minor, weight=1 - MAJOR_SHARE)], _switches())


def _with_one_rhythm(modes: Sequence[Counts]) -> list[Counts]:
    """Return the modes reweighted to share one rhythm. Otherwise syncopation would sound minor."""
    rhythms = [tally(counts.cells // 144, counts.values, CELLS // 144) + 1e-3 for counts in modes]
    shared = np.sqrt(np.prod(rhythms, axis=0))
    return [
        Counts.gather(counts.cells, counts.values * (shared / rhythm)[counts.cells // 144], counts.starts)
        for counts, rhythm in zip(modes, rhythms, strict=True)
    ]


def _switches() -> Floats:
    """Return the chances of a change of key: mostly to the relative, a fifth away or the other mode."""
    switches = np.full((len(MODES), len(MODES), 12), 1.0)
    switches[MAJOR, MINOR, 9] = switches[MINOR, MAJOR, 3] = 15
    for mode in MODES:
        switches[mode, mode, [5, 7]] = 10
        switches[mode, 1 - mode, 0] = 8
    switches *= CHANGE_CHANCE / switches[MAJOR].sum()
    switches[MODES, MODES, 0] = 1 - CHANGE_CHANCE
    return switches
