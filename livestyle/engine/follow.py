"""Following a player who has no click."""

from livestyle.music.meter import Meter
from livestyle.music.timeline import Timeline


class Follower:
    def __init__(self, timeline: Timeline, line: float, meter: Meter) -> None:
        self._timeline = timeline

    def onset(self, time_ns: int) -> Timeline:
        return self._timeline
