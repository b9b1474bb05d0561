"""The dense tables that the decoders read. One takes 1.3 MB, so only the last few used are kept."""

from functools import lru_cache

import numpy as np

from livestyle.models.phrase import Table
from livestyle.models.torus import Torus

KEPT_TABLES = 6


@lru_cache(maxsize=KEPT_TABLES)
def log_transition(torus: Torus) -> Table:
    return torus.log_transition()


@lru_cache(maxsize=KEPT_TABLES)
def log_gaps_and_waits(torus: Torus) -> tuple[Table, Table]:
    """[place, gap - 1]: the chance of that gap, and of that gap or a longer one."""
    waits = np.cumsum(torus.gap_transition[:, ::-1], axis=1)[:, ::-1]
    return np.log(torus.gap_transition).astype(np.float32), np.log(waits).astype(np.float32, order="C")
