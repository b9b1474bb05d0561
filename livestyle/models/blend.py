"""Between styles: a mixture that leans on others, sub-style by sub-style."""

from collections.abc import Sequence

import numpy as np

from livestyle.models.counts import Counts
from livestyle.models.edit import Edits
from livestyle.models.torus import Mixture, Torus


def blend_tori(parts: Sequence[tuple[Torus, float]]) -> Torus:
    """Pool counts, each worth the given number of notes. The first gives its weight and its pulse."""
    first = parts[0][0]

    def like_first(torus: Torus) -> Counts:
        if torus.metrical == first.metrical:
            return torus.counts
        return torus.counts.at_every_half_beat() if first.metrical else torus.counts.without_places()

    return Torus(
        Counts.pool((like_first(torus), notes) for torus, notes in parts), first.metrical, first.weight
    )


def blend_shares(parts: Sequence[tuple[Torus, float]]) -> Torus:
    """Pool counts in shares that sum to 1, however many notes each style was trained on."""
    notes = sum(torus.counts.notes * share for torus, share in parts)
    return blend_tori([(torus, notes * share) for torus, share in parts])


def blend_mixtures(parts: Sequence[tuple[Mixture, Edits, float]]) -> tuple[Mixture, Edits]:
    """Each sub-style of the first style, blended with the one most like it in each of the others."""
    mixtures, edits, shares = zip(*parts, strict=True)
    own = mixtures[0].components
    matches = [list(range(len(own)))] + [[other.nearest(torus) for torus in own] for other in mixtures[1:]]
    members = list(zip(mixtures, matches, shares, strict=True))
    components = [
        blend_shares([(mixture.components[match[index]], share) for mixture, match, share in members])
        for index in range(len(own))
    ]
    # Functions start from the source's degrees, so they have the same order in every style.
    tables = {
        name: np.average(
            [vars(e)[name][:, match] for e, match in zip(edits, matches, strict=True)], 0, shares
        )
        for name in vars(edits[0])
    }
    return Mixture(components, mixtures[0].switches), Edits(**tables)
