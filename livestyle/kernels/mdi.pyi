import numpy as np
from numpy.typing import NDArray

def merge_states(
    symbols: NDArray[np.intc],
    types: NDArray[np.intc],
    alpha: float,
    horizon: int,
    min_count: int,
    max_states: int,
    same_entry: bool = False,
) -> tuple[NDArray[np.intc], NDArray[np.intc]]:
    """Return counts and destinations, by state and symbol; state 0 is the start.

    The strings follow one another in `symbols`, each closed by 0 (it ends here) or -1 (it was cut
    here). States merge only if their symbols have one type. A merge is judged on the first `horizon`
    symbols of its fold, and `alpha` is in nats. An edge followed by fewer than `min_count` symbols
    says too little to be placed: its destination is -1, like that of an edge never seen.

    With `same_entry`, states merge only if the same symbol leads into them, so that every state
    remembers at least the last symbol.
    """
