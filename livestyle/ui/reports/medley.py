"""The demo's performance: one tune through the engine, in each of several styles in turn."""

import time
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

import click

from livestyle.engine import midi
from livestyle.engine.engine import Engine
from livestyle.engine.events import Beat, Event, Message
from livestyle.engine.offline import play
from livestyle.engine.setup import DEFAULT_BINDINGS, Setup
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.timeline import quarter_ns_at
from livestyle.music.tunes import Tune
from livestyle.ui.page.jukebox import performance
from livestyle.ui.terminal.lines import can_draw, plain_line
from livestyle.ui.terminal.scene import Scene

_STYLE_CC = next(binding.number or 0 for binding in DEFAULT_BINDINGS if binding.action == "style")
_BEAT_SECONDS = 0.06  # on screen, so that the whole tune passes in a few seconds


def medley(
    tune: Tune, presets: Sequence[Preset], general: General, candidates: Sequence[Preset]
) -> Iterator[Event]:
    """Return the engine's events as it plays the tune, with an equal share of the bars in each style.

    The styles are switched by a controller, as a player's pedal would switch them.
    """
    meter = tune.melody.meter
    bars = int(tune.melody.bar_numbers()[-1]) + 1
    switches = [
        ((number * bars // len(presets) + 0.5) * meter.bar_quarters, bytes([midi.CONTROL, _STYLE_CC, number]))
        for number in range(1, len(presets))
    ]
    quarter_ns = quarter_ns_at(tune.bpm, meter)
    played = sorted(performance(tune.melody, tune.accompaniment()) + switches, key=itemgetter(0))
    engine = Engine(Setup(bpm=tune.bpm, meter=meter), presets, general, candidates=candidates)
    outcomes = play(engine, (Message(round(quarters * quarter_ns), data) for quarters, data in played))
    return (outcome for outcome in outcomes if not isinstance(outcome, Message))


def replay(events: Iterable[Event]) -> None:
    """Show the readout at several times its real speed, leaving the last picture; or print plain lines."""
    if not can_draw():
        for line in filter(None, map(plain_line, events)):
            click.echo(line)
        return
    from rich.live import Live
    from rich.segment import SegmentLines

    from livestyle.ui.terminal.panel import draw

    scene = Scene()
    with Live(auto_refresh=False) as live:
        for event in events:
            scene.update(event)
            if isinstance(event, Beat):
                columns, rows = live.console.size
                lines = draw(scene, min(columns, 102), min(rows - 3, 23), key_help={})
                live.update(SegmentLines(lines, new_lines=True), refresh=True)
                time.sleep(_BEAT_SECONDS)
