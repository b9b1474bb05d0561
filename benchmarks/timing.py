"""What every benchmark shares: how a call is timed, and how it stands beside its peer."""

import statistics
import time
import timeit
from collections.abc import Callable
from typing import NamedTuple

_COLLECTING = "gc.enable()"  # timeit turns the collector off, but users pay for it


class Comparison(NamedTuple):
    """Two costs from one run, in the same unit. Lower is better."""

    what: str
    ours: float
    peer: str
    theirs: float
    unit: str = "s"


def median_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    return statistics.median(timeit.repeat(call, _COLLECTING, number=1, repeat=repeats))


def cpu_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(call, _COLLECTING, time.process_time, number=1, repeat=repeats))
