from collections.abc import Sequence

class Timeline:
    """A steady tempo through one known point. Times are computed from that point, so errors never add up."""

    def __init__(self, origin_ns: int, origin_quarters: float, quarter_ns: float) -> None: ...
    @property
    def origin_ns(self) -> int: ...
    @property
    def origin_quarters(self) -> float: ...
    @property
    def quarter_ns(self) -> float: ...
    def quarters(self, time_ns: int) -> float: ...
    def time_ns(self, quarters: float) -> int: ...
    def with_tempo(self, time_ns: int, quarter_ns: float) -> Timeline: ...

class TempoMap:
    """Timelines end to end, each starting at its origin. The first and the last run on for ever."""

    def __init__(self, timelines: Sequence[Timeline]) -> None: ...
    @classmethod
    def from_tempos(cls, tempos: Sequence[tuple[float, float]]) -> TempoMap:
        """Return the map for a MIDI file's (quarters, ns a quarter) pairs. Quarter 0 is time 0."""

    @classmethod
    def from_beats(cls, beats: Sequence[tuple[int, float]]) -> TempoMap:
        """Return the map through two or more (time_ns, quarters) points, which rise in both."""

    @property
    def changes(self) -> Sequence[float]:
        """The quarters at which the tempo changes."""

    def quarters(self, time_ns: int) -> float: ...
    def time_ns(self, quarters: float) -> int: ...
