"""The in-place way: the restyled notes go back stamped one fixed latency after their places.

The engine works about a latency ahead of what is heard. Most hosts tell it the tempo and the automation of
the notes that are coming in. Ardour tells it those of the notes that are going out, which it has already
restyled. Then the clip is read again with what is now known, and what has not been heard is taken back.
"""

from collections import deque

from livestyle.engine.events import Event, Message, Status
from livestyle.engine.midi import NOTE_ON, note_off
from livestyle.engine.output.sounding import Sounding
from livestyle.live.ipc import Replan, Stock
from livestyle.music.timeline import MS_NS, SECOND_NS
from livestyle.plugin.clip import Clip
from livestyle.plugin.front import Front
from livestyle.plugin.host import Host, Told
from livestyle.plugin.reader import Reader
from livestyle.plugin.song import HINDSIGHT_NS, Report
from livestyle.plugin.styles import Styles

_WAKE_NS, _OFFLINE_WAKE_NS = 100 * MS_NS, SECOND_NS
_HEADWAY_NS = 30 * MS_NS  # besides a block: how far ahead of the host a change must be to arrive in time
_REREAD_GAP_NS = 500 * MS_NS  # at least, so that a ramp does not cause one every block
# How much of the clip is read again. All of the run gives exactly `convert`'s notes, but only a render has
# the time for that, and only if such changes are far apart.
_RECENT_NS, _WHOLE_NS, _FAR_APART_NS = 12 * SECOND_NS, 900 * SECOND_NS, 2 * SECOND_NS
_STRIKE_LATE_NS = 120 * MS_NS  # a note that was found out this late is still worth playing


class InPlace:
    def __init__(self, host: Host, styles: Styles, front: Front) -> None:
        self._host, self._styles, self._front = host, styles, front
        self._clip = Clip(host.values)
        self._reader: Reader | None = None
        self._known_ns = host.begin_ns - host.latency_ns  # the clip reaches back this far
        self._reread_ns: int | None = None  # when that is due, on the host's clock
        self._reread_all = False
        self._last_reread_ns = self._known_ns - _FAR_APART_NS
        self._sent: deque[Message] = deque()  # and perhaps not yet heard
        self._heard = Sounding()
        self._covered_ns = 0
        self._watched = False

    def run(self) -> None:
        """Leaves only by an exception, such as `Afresh`."""
        while True:
            self.step()
            self._host.wait()

    def step(self) -> None:
        host = self._host
        for told in host.receive():
            self._learn(told)
        self._front.follow(host.values, host.offline)
        self._obey_front()
        until_ns = host.now_ns - HINDSIGHT_NS
        if self._reader is None:
            self._reread(self._known_ns, host.begin_ns, until_ns)
        elif self._reread_ns is not None and self._reread_ns < host.now_ns:
            cut_ns = max(self._reread_ns, 0 if host.offline else host.now_ns)
            reach_ns = _WHOLE_NS if self._reread_all else _RECENT_NS
            place_ns = cut_ns - host.latency_ns
            self._reread(
                self._clip.run_start(max(self._known_ns, place_ns - reach_ns), place_ns), cut_ns, until_ns
            )
        else:
            out, events = self._reader.read(until_ns)
            self._send(out)
            self._front.tell(events)
        self._answer()

    def _learn(self, told: Told) -> None:
        host, (time_ns, what) = self._host, told
        if isinstance(what, bytes):
            self._clip.play(Message(time_ns, what))
            return
        place_ns = time_ns - (host.latency_ns if host.tells_of_output else 0)
        if isinstance(what, Report):
            if (changed_ns := self._clip.song.hear(place_ns, what)) is not None:
                self._note_change(time_ns, changed_ns, of_song=True)
        else:
            before = self._clip.values_at(place_ns).commands()
            if self._clip.set(place_ns, what) and what.commands() != before:
                self._note_change(time_ns, place_ns, of_song=False)

    def _note_change(self, now_ns: int, changed_ns: int, *, of_song: bool) -> None:
        """The clip has changed from `changed_ns` on. If that has been read already, plan to read it again."""
        if self._reader is None or changed_ns > self._reader.time_ns + MS_NS:
            return
        since_ns = now_ns - self._last_reread_ns
        self._reread_all |= of_song and self._host.offline and since_ns >= _FAR_APART_NS
        started = of_song and self._clip.song.mark_at(changed_ns).fresh
        due_ns = now_ns if started else max(now_ns, self._last_reread_ns + _REREAD_GAP_NS)
        self._reread_ns = due_ns if self._reread_ns is None else min(due_ns, self._reread_ns)

    def _obey_front(self) -> None:
        """What comes from the page or from a changed preset is heard at once."""
        host, changed = self._host, self._watched != self._front.watched
        self._watched = self._front.watched
        for order in self._front.orders():
            if isinstance(order, Stock | Replan):
                self._styles.renew(order)
                changed = True
            elif values := self._front.overridden(host.values, order):
                host.values = values
                changed |= self._clip.set(host.now_ns - host.latency_ns, values)
        if changed and not host.offline:
            self._reread_ns = host.now_ns - 1

    def _reread(self, start_ns: int, cut_ns: int, until_ns: int) -> None:
        """Read the clip from `start_ns`, and let that replace what is to be heard from `cut_ns` on."""
        host, old = self._host, self._reader
        self._reader = Reader(self._clip, self._styles, start_ns, host.latency_ns, lambda: self._watched)
        out, events = self._reader.read(old.time_ns) if old else ([], [])
        statuses: list[Event] = [event for event in events if isinstance(event, Status)]
        repeated = statuses[-1:]
        if old and old.status != self._reader.status:
            repeated += [event for event in events if event.event == "notice"]
        more, events = self._reader.read(until_ns)
        self._front.tell(repeated + events)
        self._reread_ns, self._reread_all = None, False
        if old:
            self._last_reread_ns = cut_ns
        if not host.offline:
            cut_ns = max(cut_ns, host.present_ns() + host.block_ns + _HEADWAY_NS)
        (host.cut if old else host.open)(cut_ns)
        out = sorted(out + more, key=lambda message: message.time_ns)
        missed = [message for message in out if not host.is_heard_from(message, cut_ns)]
        self._send(self._bridge(missed, cut_ns) + out[len(missed) :])

    def _bridge(self, missed: list[Message], cut_ns: int) -> list[Message]:
        """Returns what leads from the old output to the new, of which `missed` is too late to be heard."""
        self._count_as_heard(cut_ns)
        self._sent.clear()
        place_ns = cut_ns - self._host.latency_ns
        wanted, last = Sounding(), {}
        for message in missed:
            wanted.hear(message.data)
            if message.data[0] & 0xF0 == NOTE_ON and message.data[2]:
                last[note_off(message.data[0] & 0x0F, message.data[1])] = message
        on, should_be_on = self._heard.releases(), wanted.releases()
        releases = [data for data in on if data not in should_be_on]
        late = [last[data] for data in should_be_on if data not in on and data in last]
        strikes = [data for time_ns, data in late if place_ns - time_ns < _STRIKE_LATE_NS]
        return [Message(place_ns, data) for data in releases + strikes]

    def _count_as_heard(self, time_ns: int) -> None:
        while self._sent and not self._host.is_heard_from(self._sent[0], time_ns):
            self._heard.hear(self._sent.popleft().data)

    def _send(self, messages: list[Message]) -> None:
        self._sent += messages
        self._host.send(messages)

    def _answer(self) -> None:
        host, reader = self._host, self._reader
        assert reader
        covered_ns = self._covered_ns = max(reader.final_ns + host.latency_ns, host.now_ns, self._covered_ns)
        wake_ns = host.now_ns + (_OFFLINE_WAKE_NS if host.offline else _WAKE_NS)
        if self._reread_ns is not None:
            wake_ns = min(wake_ns, self._reread_ns)
            covered_ns = min(covered_ns, self._reread_ns) if host.offline else covered_ns
        host.show(reader.status)
        host.answer(covered_ns, wake_ns)
        self._count_as_heard(host.now_ns)
        self._known_ns = max(
            self._known_ns, host.now_ns - host.latency_ns - (_WHOLE_NS if host.offline else _RECENT_NS)
        )
        self._clip.forget(self._known_ns)
