"""Between styles: a mixture that leans on others, sub-style by sub-style."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from livestyle.models.counts import Counts
from livestyle.models.edit import Edits
from livestyle.models.torus import Mixture, Torus

_Tables = TypeVar("_Tables")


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


def blend_mixtures(parts: Sequence[tuple[Mixture, float]]) -> Mixture:
    """Each sub-style of the first style, blended with the one most like it in each of the others."""
    mixtures, shares = zip(*parts, strict=True)
    partners = [
        [m.components[i] for i in match] for m, match in zip(mixtures, _matches(mixtures), strict=True)
    ]
    components = [blend_shares(list(zip(tori, shares, strict=True))) for tori in zip(*partners, strict=True)]
    return Mixture(components, mixtures[0].switches)


def blend_tables(parts: Sequence[tuple[_Tables, float]]) -> _Tables:
    """The weighted mean of every numeric field, in shares that sum to 1. Other fields are the first part's.

    This suits the networks too: each grew from the general one, so their units correspond.
    """
    first: Any = parts[0][0]
    names = [name for name, value in vars(first).items() if not isinstance(value, str)]
    return replace(
        first, **{name: sum(share * getattr(part, name) for part, share in parts) for name in names}
    )


def blend_edits(parts: Sequence[tuple[Mixture, Edits, float]]) -> Edits:
    """Functions start from the source's degrees, so every style has them in the same order."""
    mixtures, edits, shares = zip(*parts, strict=True)
    matched = list(zip(map(vars, edits), _matches(mixtures), strict=True))
    return Edits(
        **{
            name: np.average([own[name][:, match] for own, match in matched], 0, shares)
            for name in vars(edits[0])
        }
    )


def _matches(mixtures: Sequence[Mixture]) -> list[list[int]]:
    """For each mixture, its component that goes with each component of the first."""
    first, *others = mixtures
    return [
        list(range(len(first))),
        *([other.nearest(torus) for torus in first.components] for other in others),
    ]
