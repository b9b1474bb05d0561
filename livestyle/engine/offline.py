"""Driving the engine with no clock, from deadline to deadline."""

from collections.abc import Iterable, Iterator

from livestyle.engine.engine import Engine
from livestyle.engine.events import Event, Message, Notice
from livestyle.engine.setup import Setup
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import BarLines


def play(engine: Engine, messages: Iterable[Message]) -> Iterator[Message | Event]:
    """Feed messages in order of time, then finish. Yields the output and the events as they come."""
    time_ns = 0
    for time_ns, data in messages:
        while (due_ns := engine.deadline()) is not None and due_ns < time_ns:
            yield from engine.advance(due_ns)
            yield from engine.events()
        engine.receive(time_ns, data)
        yield from engine.advance(time_ns)
        yield from engine.events()
    yield from engine.finish(time_ns)
    yield from engine.events()


def restyle_messages(
    messages: Iterable[Message],
    lines: BarLines,
    setup: Setup,
    preset: Preset,
    general: General,
    *,
    source: Preset | None = None,
    notices: list[Notice] | None = None,
) -> list[Message]:
    """A file's messages restyled, in the file's own time. Of the setup only what shapes the notes counts."""
    setup = Setup(
        amount=setup.amount,
        method=setup.method,
        seed=setup.seed,
        key=setup.key,
        in_channels=setup.in_channels,
        out_channel=setup.out_channel,
        split=setup.split,
        accompaniment=setup.accompaniment,
        delay=setup.delay,
    )
    engine = Engine(setup, [preset], general, source=source, report=False, lines=lines)
    time_ns = 0
    for time_ns, data in messages:  # nothing waits on the output, so there is no need to stop at deadlines
        engine.receive(time_ns, data)
    restyled = engine.finish(time_ns)
    if notices is not None:
        notices += dict.fromkeys(event for event in engine.events() if isinstance(event, Notice))
    return restyled
