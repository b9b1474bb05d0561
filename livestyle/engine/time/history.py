"""A timeline that remembers its recent changes of tempo."""

from bisect import bisect_left, bisect_right

from livestyle.music.timeline import Timeline

KEPT_QUARTERS = 512  # 64 bars of the longest common meters
_CLOSEST_QUARTERS = 1 / 96  # a tempo ramp may be reported hundreds of times in a beat


class TempoHistory:
    """Converts between clock time and musical time, for the recent past as well as the future.

    From the latest change onwards, `present` holds. The past is a list of points joined by straight
    lines. Both of their coordinates always rise, so events keep their order in either unit.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.present = timeline
        self._times_ns = [timeline.origin_ns]
        self._quarters = [timeline.origin_quarters]
        self._first_quarter_ns = timeline.quarter_ns  # the tempo before the first point

    def __len__(self) -> int:
        return len(self._quarters)

    def quarters(self, time_ns: int) -> float:
        if time_ns >= self._times_ns[-1]:
            return self.present.quarters(time_ns)
        return self._stretch(bisect_right(self._times_ns, time_ns)).quarters(time_ns)

    def time_ns(self, quarters: float) -> int:
        if quarters >= self._quarters[-1]:
            return self.present.time_ns(quarters)
        return self._stretch(bisect_right(self._quarters, quarters)).time_ns(quarters)

    def change(self, time_ns: int, timeline: Timeline) -> None:
        """Follow `timeline` from `time_ns` on. It may disagree a little about the position at that time."""
        old, quarters = self.present, timeline.quarters(time_ns)
        # Spread a correction over a short stretch, so that it does not bend what was steady before it.
        steady_until = min(quarters, old.quarters(time_ns)) - abs(quarters - old.quarters(time_ns))
        if self._quarters[-1] < steady_until < quarters - 1e-9:
            self._add(old.time_ns(steady_until), steady_until)
        self._add(time_ns, quarters)
        self.present = timeline
        if len(self._quarters) == 1:
            self._first_quarter_ns = timeline.quarter_ns
        elif self._quarters[1] < quarters - 1.25 * KEPT_QUARTERS:  # forget in batches, which is cheaper
            forgotten = bisect_right(self._quarters, quarters - KEPT_QUARTERS) - 1
            self._first_quarter_ns = self._stretch(forgotten).quarter_ns
            del self._times_ns[:forgotten], self._quarters[:forgotten]

    def _add(self, time_ns: int, quarters: float) -> None:
        """Add a point, in place of any that are not before it or that crowd it."""
        kept = min(bisect_left(self._times_ns, time_ns), bisect_left(self._quarters, quarters))
        if kept > 1 and quarters - self._quarters[kept - 2] < _CLOSEST_QUARTERS:
            kept -= 1
        self._times_ns[kept:], self._quarters[kept:] = [time_ns], [quarters]

    def _stretch(self, end: int) -> Timeline:
        """Return the straight line that ends at point number `end`."""
        times_ns, quarters = self._times_ns, self._quarters
        if end == 0:
            return Timeline(times_ns[0], quarters[0], self._first_quarter_ns)
        quarter_ns = (times_ns[end] - times_ns[end - 1]) / (quarters[end] - quarters[end - 1])
        return Timeline(times_ns[end], quarters[end], quarter_ns)
