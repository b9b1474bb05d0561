"""Learns the probabilities of a style's context models."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from livestyle.models import context_models
from livestyle.models.costs import Costs, to_costs, to_probabilities
from livestyle.models.note_features import UNKNOWN
from livestyle.training import smoothing
from livestyle.training.feature_sdfa import Stretches


def learn_context_models(stretches: Stretches, prior: Costs | None) -> Costs:
    """Return the cost of every cell. Where the tunes say little, the tables lean on `prior`."""
    cells = context_models.cells(stretches.notes)
    tunes = np.broadcast_to(stretches.tunes[:, None], cells.shape)
    counts = smoothing.count(cells[cells >= 0], tunes[cells >= 0], context_models.CELL_COUNT)
    priors = np.ones(len(counts)) if prior is None else to_probabilities(prior)
    smoothed = map(_smooth, context_models.tables(counts), context_models.tables(priors))
    own = np.concatenate([table.ravel() for table in smoothed])
    return to_costs(own if prior is None else smoothing.with_strays(own, priors))


def _smooth(counts: NDArray[Any], prior: NDArray[Any]) -> NDArray[Any]:
    """Return one table's probabilities, interpolated from no context to the whole, a feature at a time."""
    features, levels, priors = counts.ndim - 1, [], []
    for used in range(features + 1):
        seen = counts.sum(axis=tuple(range(used, features)), keepdims=True)
        if used:
            seen[(slice(None),) * (used - 1) + (UNKNOWN,)] = 0  # an unknown feature adds nothing
        levels.append(seen)
        # The prior's entry for unknown features is its prediction from the shorter context.
        priors.append(prior[(slice(None),) * used + (slice(UNKNOWN + 1),) * (features - used)])
    return smoothing.interpolate(levels, priors)[-1]
