"""livestyle run"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from livestyle.cli import options
from livestyle.engine.events import Event, to_json
from livestyle.engine.setup import WORDS
from livestyle.live.remote import Ready
from livestyle.ui.text import printable


def _choice(setting: str) -> click.Choice[str]:
    return click.Choice(WORDS[setting], case_sensitive=False)


def _json_line(event: Event | Ready) -> str:
    if isinstance(event, Ready):
        ports = {"in": event.input, "out": event.output}
        return json.dumps(
            {"event": "ready", **ports, "web": event.web, "backend": event.backend, "take": event.take}
        )
    return json.dumps(to_json(event))


def _print_event(line_of: Callable[[Event | Ready], str | None], event: Event | Ready) -> None:
    """Write straight to the file. If the reader stalls, Python's buffer would stay locked and block exit."""
    if (line := line_of(event)) is not None:
        data = f"{line}\n".encode(sys.stdout.encoding, "backslashreplace")
        while data:
            data = data[os.write(sys.stdout.fileno(), data) :]


@click.command("run")
@click.option("--style", metavar="STYLE", help="The style to start in. Default: the first of the bank.")
@click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A rig file. Options override it."
)
@click.option("--name", metavar="NAME", help="The ports are NAME:in and NAME:out. Default: livestyle.")
@click.option(
    "--backend",
    type=_choice("backend"),
    help="auto takes JACK if a server is running, and otherwise python-rtmidi.",
)
@click.option("--api", type=str.lower, metavar="API", help="For rtmidi: alsa, jack, core or winmm.")
@click.option(
    "--in", "inputs", multiple=True, metavar="NAME", help="Also listen to the port with NAME in its name."
)
@click.option(
    "--out",
    "outputs",
    multiple=True,
    metavar="NAME",
    help="Also play to the port with NAME in its name. --in and --out may be repeated.",
)
@click.option(
    "--clock",
    type=_choice("clock"),
    help="Where bar lines come from. auto is internal until a MIDI clock or JACK transport runs.",
)
@options.bpm_option
@options.meter_option
@click.option("--click/--no-click", help="A metronome, on channel 10.")
@click.option(
    "--count-in",
    "count_in_bars",
    type=options.setting("count_in_bars"),
    metavar="BARS",
    help="Bars of click before bar 1.",
)
@click.option("--send-clock/--no-send-clock", help="Send MIDI clock on the output.")
@click.option(
    "--latency",
    "latency_ms",
    type=options.setting("latency_ms"),
    metavar="MS",
    help="Play this much earlier, to make up for a slow synthesiser.",
)
@click.option(
    "--mode", type=_choice("mode"), help="bar answers after --delay, instant at once, and trade in turns."
)
@options.delay_option
@options.accompaniment_option
@options.split_option
@click.option(
    "--chord-channel",
    type=options.setting("chord_channel"),
    metavar="N",
    help="Listen to this channel for chords, and do not play it back.",
)
@click.option("--thru/--no-thru", help="Also send what you play, at once.")
@options.amount_option
@options.method_option
@options.from_option
@options.key_option
@options.seed_option
@click.option(
    "--record",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save the played and restyled tracks. If FILE exists, the take gets the next free number.",
)
@click.option(
    "--web",
    type=click.IntRange(0, 65535),
    is_flag=False,
    flag_value=8765,
    metavar="[PORT]",
    help="Serve the live page on this machine, by default on port 8765.",
)
@click.option("--json", "as_json", is_flag=True, help="Print events as JSON in place of the readout.")
def command(
    config: Path | None, record: Path | None, web: int | None, as_json: bool, **settings: Any
) -> None:
    """Open MIDI ports and restyle what you play, by default a bar later.

    CC 85 picks the style, CC 89 sets the amount, and CC 90 gives another variation. Ctrl-C stops.
    """
    from livestyle.live.daemon import Daemon

    source_of = click.get_current_context().get_parameter_source
    given = {
        name: value for name, value in settings.items() if source_of(name) is not ParameterSource.DEFAULT
    }
    with Daemon() as daemon, ExitStack() as stack:
        from livestyle.live.ipc import Start
        from livestyle.live.reload import Planner
        from livestyle.ui.terminal.lines import can_draw, plain_line

        planner = Planner(config, given)
        daemon.open(Start(planner.plan, record=record is not None, has_page=web is not None))

        # All of this overlaps the loading of the presets.
        notices = planner.watch()
        url = take = readout = None
        if web is not None:
            from livestyle.ui.page.server import WebServer

            url = stack.enter_context(WebServer(daemon, web)).url
        if record:
            from livestyle.files.take import TakeFile

            take = stack.enter_context(TakeFile(record))
        if sys.stdout is None:  # started with it closed
            pass
        elif as_json:
            daemon.listen(partial(_print_event, _json_line))
        elif can_draw():
            from livestyle.ui.terminal.readout import Readout

            readout = Readout
        else:
            daemon.listen(partial(_print_event, plain_line))

        opened = daemon.wait_for_ports()
        ready = Ready(opened.input, opened.output, url, opened.backend, str(take.path) if take else None)
        with ExitStack() as screen:
            if readout:
                screen.enter_context(readout(daemon))
            daemon.run([ready, *notices], planner, take)
    if take and take.has_notes and not as_json:
        with suppress(OSError):  # the terminal may be gone
            click.echo(f"The take is in {printable(take.path)}", err=True)
