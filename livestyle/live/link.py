"""Ableton Link: a tempo and a place in the bar that are shared with other programs on the network.

Link is under the GPL and sends multicast, so it is an optional extra, and is imported and enabled
only for `--clock link`.
"""

from collections.abc import Callable
from typing import Any

from livestyle.engine.events import Notice
from livestyle.engine.setup import Setup
from livestyle.engine.time.clocks import Transport
from livestyle.errors import LivestyleError
from livestyle.music.timeline import MS_NS, SECOND_NS, Timeline, quarter_ns_at

POLL_NS = 10 * MS_NS  # until we look, a peer's new tempo draws it away from us
_DRIFT_NS = MS_NS // 10  # the two clocks are brought together when they are this far apart
_SAMPLE_MICROSECONDS = 100  # if reading both clocks takes longer, we were interrupted between them
_BACK_QUARTERS = 0.1  # a larger step back is counted as a step forward to the same place in the next bar


def import_link() -> Any:
    try:
        import link
    except ImportError:
        raise LivestyleError(
            "--clock link needs Ableton Link, which is under the GPL and so is not installed by default.\n"
            "Run `pip install LinkPython-extern`"
        ) from None
    return link


class LinkClock:
    """Link's beat is a quarter note. It has no bar numbers, so ours count from when we joined."""

    def __init__(self, setup: Setup, audible_ns: Callable[[], int], tell: Callable[[Notice], None]) -> None:
        """`audible_ns` gives the ports' time stamp of what is being heard at this instant."""
        self._audible_ns, self._tell = audible_ns, tell
        self._bpm, self._meter = setup.bpm, setup.meter
        self._link = import_link().Link(_quarters_a_minute(setup))
        self._clock = self._link.clock()
        self._link.enabled = True
        self._peers = 0
        self._told: Timeline | None = None  # what the engine was last told

    def read(self, now_ns: int, setup: Setup) -> Transport | None:
        """Where the session is at `now_ns`, or None if that is where the engine already expects it."""
        before, audible_ns, micros = self._clock.micros(), self._audible_ns(), self._clock.micros()
        if micros - before > _SAMPLE_MICROSECONDS:
            return None
        micros += round((now_ns - audible_ns) / 1000)
        session = self._link.captureAppSessionState()
        if setup.bpm != self._bpm:  # the player has set or tapped a tempo, so everyone takes it
            self._bpm = setup.bpm
            session.setTempo(_quarters_a_minute(setup), micros)
            self._link.commitAppSessionState(session)
        self._count_peers()
        bar_quarters, quarter_ns = setup.meter.bar_quarters, 60 * SECOND_NS / session.tempo()
        expected = self._told.quarters(now_ns) if self._told else _BACK_QUARTERS
        if setup.meter != self._meter:  # number the bars on from this one, in their new length
            bars = expected // self._meter.bar_quarters
            expected, self._meter, self._told = bars * bar_quarters + _BACK_QUARTERS, setup.meter, None
        phase = session.phaseAtTime(micros, bar_quarters)
        step = (phase - expected + _BACK_QUARTERS) % bar_quarters - _BACK_QUARTERS
        if self._told and quarter_ns == self._told.quarter_ns and abs(step) * quarter_ns < _DRIFT_NS:
            return None
        self._told = Timeline(now_ns, expected + step, quarter_ns)
        return Transport(True, 0, 1, expected + step, setup.meter, quarter_ns, "link")

    def _count_peers(self) -> None:
        if (peers := self._link.numPeers()) != self._peers:
            self._peers = peers
            self._tell(Notice(f"Link has {peers} other program{'' if peers == 1 else 's'}", "info"))

    def close(self) -> None:
        self._link.enabled = False


def _quarters_a_minute(setup: Setup) -> float:
    return 60 * SECOND_NS / quarter_ns_at(setup.bpm, setup.meter)
