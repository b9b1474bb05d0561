"""Learns the length of a transport's loop from its jumps back. Lengths are in quarters."""

import math

LONGEST_LOOP_BARS = 64


class LoopLength:
    """A transport does not say whether a jump back is a wrap or the user clicking on the ruler.

    So the first jump after a start is believed, and after that another length must come twice in a row.
    """

    def __init__(self) -> None:
        self.quarters = math.inf  # until the first wrap
        self._last_jump: float | None = None  # since the transport started

    def hear_jump(self, quarters: float, bar_quarters: float) -> None:
        """Hear that the transport is back where it was this long ago."""
        if quarters > LONGEST_LOOP_BARS * bar_quarters:
            return
        believed = self._last_jump is None or math.isclose(quarters, self._last_jump, abs_tol=0.01)
        if believed and not math.isclose(quarters, self.quarters, abs_tol=1e-6):
            self.quarters = quarters
        self._last_jump = quarters

    def hear_stop(self) -> None:
        """Forget the last jump, since the loop may now be changed. Its old length stays the best guess."""
        self._last_jump = None
