"""Chooses the channels that a gesture is played back on. A part that is moved takes its controllers along."""

from livestyle.engine import midi
from livestyle.engine.input.bars import Gesture
from livestyle.engine.input.routes import Routes
from livestyle.engine.playback.view import Orders


class GestureChannels:
    """A pedal or a bend stays on each channel that it has gone to until it is at rest again.

    Otherwise a change of routing while it is down would leave it stuck there.
    """

    def __init__(self) -> None:
        self._down_on: dict[tuple[int, int], list[int]] = {}  # by the track and address that it is played on

    def copies(self, gesture: Gesture, orders: Orders, routes: Routes, *, thru: bool) -> list[Gesture]:
        """Return the gesture once for each channel. `thru` says that it was also sent at once on its own."""
        data, own = gesture.data, gesture.data[0] & 0x0F
        if data[0] >= midi.SYSEX:
            return [gesture]
        channels = (
            [] if own in routes.chords_only else [own] if gesture.press else _routed(own, orders, routes)
        )
        if rest := midi.at_rest(data):
            key = gesture.track, midi.address(data)
            channels = list(dict.fromkeys([*channels, *self._down_on.pop(key, ())]))
            if data != rest:
                self._down_on[key] = [*channels, own] if thru else channels
        if channels == [own]:
            return [gesture]
        return [gesture._replace(data=bytes((data[0] & 0xF0 | each,)) + data[1:]) for each in channels]


def _routed(channel: int, orders: Orders, routes: Routes) -> list[int]:
    """Return the channels that the notes of an input channel come back on."""
    channels = [
        part.out_channel
        for part, route in zip(orders.parts, routes.parts, strict=True)
        if part.out_channel is not None and channel in route.channels
    ]
    if not channels or orders.accompaniment != "drop":  # which stays on the channel that it was played on
        channels.append(channel)
    return list(dict.fromkeys(channels))
