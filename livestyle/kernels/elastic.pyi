import numpy as np
from numpy.typing import NDArray

class Decoder:
    def __init__(
        self,
        log_transition: NDArray[np.float32],
        log_initial: NDArray[np.float32],
        rhythm: NDArray[np.float32],
        contour: NDArray[np.float32],
        waits: NDArray[np.float32],
        usable: NDArray[np.uint8],
        width: int,
        beam: float,
    ) -> None:
        """A torus, the habits' tables, the score for a gap of g or more, and the places a note may move to.

        About `width` paths are extended at each tick, none more than `beam` nats below the best.
        """

    def decode(
        self,
        prices: dict[str, float],
        setting: dict[str, float],
        weights: NDArray[np.float32],
        sources: list[tuple[int, int, int, int, int, float]],
        functions: NDArray[np.float32],
        places: NDArray[np.int32],
        echoes: NDArray[np.int32],
        stale: list[bool],
        history: list[tuple[int, int, int, int, int]],
        used: int,
    ) -> list[tuple[int, int, int, int]]:
        """The best line over len(places) ticks, as (tick, pitch, source matched or -1, tension).

        `prices` and `setting` fill the structs in ext/elastic_types.pxi. A source is (tick, pitch, last
        tick that may be ornamented, shortest breath after that, semitones that it may give, weight);
        the first `used` are spent.
        An echo is the pitch to favour at a tick, 128 for no note, or -1 for any. `stale` marks the
        onsets of a rhythm to get away from. `history` is the line before tick 0, as (tick, pitch,
        place, -1 if inserted, tension).
        """
