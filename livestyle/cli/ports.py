"""livestyle ports"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from livestyle.live.backends import open_jack, open_rtmidi, silence_libraries
from livestyle.live.ports import DIRECTIONS, NoMidiSystem, Ports
from livestyle.ui.text import printable


def _survey(backend: str, open_backend: Callable[[], Ports]) -> dict[str, Any]:
    """Return the ports that a backend offers, or the problem that keeps it from opening."""
    try:
        ports = open_backend()
    except NoMidiSystem as error:
        return {"backend": backend, "problem": str(error), "virtual": False, "inputs": [], "outputs": []}
    try:
        names = {f"{way}s": [port.name for port in ports.others(way)] for way in DIRECTIONS}
        return {"backend": ports.backend, "problem": None, "virtual": ports.input_name is not None, **names}
    finally:
        ports.close()


@click.command("ports")
@click.option("--api", type=str.lower, metavar="API", help="For rtmidi: alsa, jack, core or winmm.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object for each backend.")
def command(api: str | None, as_json: bool) -> None:
    """List the MIDI ports, and say what is missing."""
    from livestyle.live.wiring import WINDOWS_STEPS

    with silence_libraries():
        surveys = [_survey("jack", open_jack), _survey("rtmidi", partial(open_rtmidi, api))]
    if as_json:
        click.echo("\n".join(map(json.dumps, surveys)))
        return
    working = [survey for survey in surveys if not survey["problem"]]
    for survey in surveys:
        if survey["problem"]:
            click.echo(f"{survey['backend']}: {survey['problem']}")
            continue
        if survey is working[0] and not api:
            hint = "`livestyle run` uses this"
        else:
            hint = f"use it with --backend {survey['backend'].split()[0]}"
        click.echo(f"{survey['backend']}: {hint}")
        for option, key in (("--in ", "inputs"), ("--out", "outputs")):
            for name in survey[key] or [f"(no {key})"]:
                click.echo(f"  {option}  {printable(name)}")
        if not survey["virtual"]:
            click.echo(WINDOWS_STEPS)
    if not working:
        click.echo("With no MIDI system, `livestyle run --web` still plays in a browser.")
