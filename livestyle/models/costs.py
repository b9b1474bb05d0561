"""Probabilities stored as one byte each, which keeps the detector's tables small and quick to load."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.uint8]

COST_NATS = 1 / 12  # a cost is -log probability as a whole number of these


def to_costs(probabilities: NDArray[Any]) -> Costs:
    """Return the nearest costs. An impossible event gets the highest."""
    least = np.exp(-255 * COST_NATS)
    return np.rint(np.log(probabilities.clip(least, 1)) / -COST_NATS).astype(np.uint8)


def to_probabilities(costs: Costs) -> NDArray[np.float64]:
    return np.exp(-COST_NATS * np.arange(256))[costs]
