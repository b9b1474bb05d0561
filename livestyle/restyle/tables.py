"""The dense tables that the decoders read. One takes 1.3 MB, so only the last few used are kept."""

from functools import lru_cache

import numpy as np

from livestyle.models.habits import Table
from livestyle.models.torus import Torus

KEPT_TABLES = 6


@lru_cache(maxsize=KEPT_TABLES)
def log_transition(torus: Torus) -> Table:
    return torus.log_transition()


@lru_cache(maxsize=KEPT_TABLES)
def log_gaps(torus: Torus) -> Table:
    return np.log(torus.gap_transition).astype(np.float32)
