"""A run: a stretch that the song plays straight through, restyled from its start as `convert` would."""

from collections.abc import Iterable

from livestyle.engine.engine import Engine
from livestyle.engine.events import Event, Message
from livestyle.engine.midi import NOTE_ON
from livestyle.engine.output.sounding import Sounding
from livestyle.engine.setup import Command
from livestyle.engine.time.clocks import Transport


class Run:
    """Without an engine, the notes pass unchanged. Output is stamped with the time of its input."""

    def __init__(self, engine: Engine | None) -> None:
        self._engine = engine
        self._passed: list[Message] = []
        self._sounding = Sounding()

    def hear(self, time_ns: int, what: bytes | Transport | Command) -> None:
        if self._engine is None:
            if isinstance(what, bytes):
                self._passed.append(Message(time_ns, what))
        elif isinstance(what, bytes):
            self._engine.receive(time_ns, what)
        elif isinstance(what, Command):
            self._engine.control(time_ns, what)
        else:
            self._engine.transport(time_ns, what)

    def advance(self, time_ns: int) -> list[Message]:
        """Returns the output that has become final."""
        passed, self._passed = self._passed, []
        return self._noted(self._engine.advance(time_ns) if self._engine else passed)

    def finish(self, time_ns: int) -> list[Message]:
        """Returns the rest of the output. It ends by `time_ns`, or it could cut the next run's notes."""
        rest = self._engine.finish(time_ns) if self._engine else self._passed
        strikes = range(NOTE_ON, NOTE_ON + 16)
        rest = self._noted(
            Message(min(at_ns, time_ns), data)
            for at_ns, data in rest
            if at_ns < time_ns or not (data[0] in strikes and data[2])
        )
        return rest + self.abandon(time_ns)

    def abandon(self, time_ns: int) -> list[Message]:
        """Returns the releases of whatever the output so far has left on."""
        return [Message(time_ns, data) for data in self._sounding.releases()]

    def events(self) -> list[Event]:
        return self._engine.events() if self._engine else []

    def _noted(self, messages: Iterable[Message]) -> list[Message]:
        messages = list(messages)
        for message in messages:
            self._sounding.hear(message.data)
        return messages
