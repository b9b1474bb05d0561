import numpy as np
from numpy.typing import NDArray

def decode_bar(
    log_transition: NDArray[np.float32],
    log_initial: NDArray[np.float32],
    log_gaps: NDArray[np.float32],
    log_waits: NDArray[np.float32],
    places: NDArray[np.int32],
    pitch_scores: NDArray[np.float32],
    source_ticks: NDArray[np.int32],
    onset_weight: float,
    start_state: int,
    start_tick: int,
    beam: float,
) -> tuple[float, list[tuple[int, int]]]:
    """The best score, and a (tick, degree) for each source note, with ticks increasing.

    Moving a note by d ticks costs `onset_weight` × d². The path continues from `start_state` at the
    negative `start_tick`, or starts afresh if the state is negative. States more than `beam` below
    their layer's best are dropped; infinity searches everything. `log_gaps`, which is indexed
    [place, gap - 1], only guides that. `log_waits` is for a gap of that or more, and scores the bar's end.
    """
