"""What every benchmark shares: how a call is timed, and how it stands beside its peer."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Comparison(NamedTuple):
    """Two costs from one run, in the same unit. Lower is better."""

    what: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"


def median_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
