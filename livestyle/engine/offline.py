"""Driving the engine with no clock, from deadline to deadline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from livestyle.engine.engine import Engine
from livestyle.engine.events import Event, Message, Notice
from livestyle.engine.input.routes import Routes
from livestyle.engine.setup import PartSetup, Setup
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import BarLines

_BATCH_MESSAGES = 256  # after so many the output queue is emptied, since a long one is slow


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


def restyle_tracks(
    tracks: Sequence[Sequence[tuple[int, bytes]]],
    lines: BarLines,
    routes: Routes,
    setup: Setup,
    presets: Sequence[Preset],
    general: General,
    *,
    source: Preset | None = None,
) -> tuple[list[list[Message]], list[Notice]]:
    """Return a file's tracks restyled, in the file's own time, and what the engine had to say.

    `presets` has a style for each part of `routes`. Of the setup only what shapes the notes counts.
    """
    bank = [
        replace(preset, name=str(number)) if len(presets) > 1 else preset
        for number, preset in enumerate(presets)
    ]
    setup = Setup(
        amount=setup.amount,
        method=setup.method,
        seed=setup.seed,
        key=setup.key,
        accompaniment=setup.accompaniment,
        delay=setup.delay,
        parts=tuple(PartSetup(style=preset.name) for preset in bank),
    )
    engine = Engine(setup, bank, general, source=source, report=False, lines=lines, routes=routes)
    merged = [(time_ns, data, number) for number, track in enumerate(tracks, 1) for time_ns, data in track]
    merged.sort(key=itemgetter(0))
    for count, message in enumerate(merged):  # nothing waits on the output, so deadlines do not matter
        engine.receive(*message)
        if not count % _BATCH_MESSAGES:
            engine.advance(message[0])
    engine.finish(merged[-1][0] if merged else 0)
    notices = dict.fromkeys(event for event in engine.events() if isinstance(event, Notice))
    return [engine.track_output(number + 1) for number in range(len(tracks))], list(notices)
