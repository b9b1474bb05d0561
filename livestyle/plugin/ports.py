"""The live way: the host as one more backend of the timing loop."""

from livestyle.engine.events import Message, Notice
from livestyle.engine.setup import Command
from livestyle.live.ports import Arrival, Ports
from livestyle.music.timeline import MS_NS
from livestyle.plugin.front import Front
from livestyle.plugin.host import Host
from livestyle.plugin.parameters import Condition
from livestyle.plugin.song import Mark, Report, Song
from livestyle.plugin.styles import Styles
from livestyle.plugin.values import Values

_SLACK_NS = 25 * MS_NS  # how long Python may be held up with every note still on its frame
_WAKE_NS = 100 * MS_NS
_GRACE_NS = 350 * MS_NS  # after this long without a word from us, the plugin passes notes unchanged


class HostPorts(Ports):
    backend = "plugin"

    def __init__(self, host: Host, styles: Styles, front: Front) -> None:
        self._host, self._styles, self._front = host, styles, front
        self._song = Song()
        self._commands: list[Command] = []  # that the engine has been given
        self._now_ns: int | None = None
        # What came while the helper was starting has been passed through already.
        self._open_ns = host.begin_ns if host.offline else host.present_ns() + host.block_ns + _SLACK_NS
        host.open(self._open_ns)

    def receive(self) -> tuple[int, list[Arrival]]:
        host = self._host
        self.lookahead_ns = 0 if host.offline else 2 * host.block_ns + _SLACK_NS
        if self._now_ns is None:  # the loop asks for the time alone, before it makes its engine
            self._now_ns = host.begin_ns
            return self._now_ns, []
        since_ns = self._now_ns
        arrivals = [] if self._commands else self._commanded(since_ns, host.values)
        for time_ns, what in host.receive():
            time_ns = max(time_ns, self._now_ns)
            arrivals += self._wraps(since_ns, time_ns + 1)
            since_ns = max(since_ns, time_ns + 1)
            if isinstance(what, Values):
                arrivals += self._commanded(time_ns, what)
            elif not isinstance(what, Report):
                arrivals += [(time_ns, what)] if time_ns >= self._open_ns else []
            elif self._song.hear(time_ns, what) is not None:
                arrivals += _told(time_ns, self._song.mark_at(time_ns))
        self._now_ns = host.now_ns
        arrivals += self._wraps(since_ns, self._now_ns)
        self._song.forget(self._now_ns)
        self._front.follow(host.values, host.offline)
        # An offline block is answered in full, but nothing at its very end, where more may yet arrive.
        return self._now_ns - host.offline, arrivals

    def _wraps(self, start_ns: int, end_ns: int) -> list[Arrival]:
        return [
            arrival for mark in self._song.between(start_ns, end_ns) for arrival in _told(mark.time_ns, mark)
        ]

    def _commanded(self, time_ns: int, values: Values) -> list[Arrival]:
        commands = self._styles.commands(values)
        problem = self._styles.problem(values.style)
        self._host.show(Condition.NO_STYLE if problem else Condition.RESTYLING)
        if problem:
            self._front.tell([Notice(problem, "error")])
        before, self._commands = self._commands, commands
        return [(time_ns, command) for command in commands if command not in before]

    def send(self, time_ns: int, data: bytes) -> None:
        if not self._host.offline:
            # An answer to the block that has just passed goes out exactly one block later, with no jitter.
            # Nothing may overtake it, or a release could come before its attack.
            time_ns = max(time_ns, min(time_ns, self._host.now_ns) + self._host.block_ns)
        self._host.send([Message(time_ns, data)])

    def wait(self, until_ns: int) -> None:
        host = self._host
        if host.offline:
            host.answer(until_ns, until_ns)
        else:
            host.answer(host.now_ns + host.block_ns + _GRACE_NS, min(until_ns, host.now_ns + _WAKE_NS))
        host.wait()

    def wake(self) -> None:
        """The wait is never long, so what the page sends is simply picked up at the next turn."""

    def audible_ns(self) -> int:
        return self._host.present_ns()


def _told(time_ns: int, mark: Mark) -> list[Arrival]:
    return [(time_ns, word) for word in mark.at(time_ns).for_engine()]
