"""Blends styles' models, pairing each sub-style with the one most like it in the other styles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from livestyle.models.counts import Counts
from livestyle.models.edit import Edits
from livestyle.models.torus import Mixture, Torus

_Tables = TypeVar("_Tables")


def blend_tori(parts: Sequence[tuple[Torus, float]]) -> Torus:
    """Return a torus of the pooled counts, each part worth the number of notes given with it.

    It has the first part's weight, and has a pulse only if that part does.
    """
    first = parts[0][0]

    def like_first(torus: Torus) -> Counts:
        if torus.metrical == first.metrical:
            return torus.counts
        return torus.counts.at_every_half_beat() if first.metrical else torus.counts.without_places()

    return Torus(
        Counts.pool((like_first(torus), notes) for torus, notes in parts), first.metrical, first.weight
    )


def blend_shares(parts: Sequence[tuple[Torus, float]]) -> Torus:
    """Return a torus pooled in shares that sum to 1, however many notes each was trained on."""
    notes = sum(torus.counts.notes * share for torus, share in parts)
    return blend_tori([(torus, notes * share) for torus, share in parts])


def blend_mixtures(parts: Sequence[tuple[Mixture, float]]) -> Mixture:
    """Return each sub-style of the first style, blended with the one most like it in each other style."""
    mixtures, shares = zip(*parts, strict=True)
    partners = [
        [m.components[i] for i in match] for m, match in zip(mixtures, _matches(mixtures), strict=True)
    ]
    components = [blend_shares(list(zip(tori, shares, strict=True))) for tori in zip(*partners, strict=True)]
    return Mixture(components, mixtures[0].switches)


def blend_tables(parts: Sequence[tuple[_Tables, float]]) -> _Tables:
    """Return the weighted mean of every numeric field. The shares sum to 1, and text is the first part's.

    This suits the networks too: each grew from the general one, so their units correspond.
    """
    first: Any = parts[0][0]
    names = [name for name, value in vars(first).items() if not isinstance(value, str)]
    return replace(
        first, **{name: sum(share * getattr(part, name) for part, share in parts) for name in names}
    )


def blend_edits(parts: Sequence[tuple[Mixture, Edits, float]]) -> Edits:
    """Return the weighted mean of the edit models, whose functions are in one order in every style."""
    mixtures, edits, shares = zip(*parts, strict=True)
    matched = list(zip(map(vars, edits), _matches(mixtures), strict=True))
    return Edits(
        **{
            name: np.average([own[name][:, match] for own, match in matched], 0, shares)
            for name in vars(edits[0])
        }
    )


def _matches(mixtures: Sequence[Mixture]) -> list[list[int]]:
    """Return, for each mixture, the index of its component that goes with each one of the first."""
    first, *others = mixtures
    return [
        list(range(len(first))),
        *([other.nearest(torus) for torus in first.components] for other in others),
    ]
