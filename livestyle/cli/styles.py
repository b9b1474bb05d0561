"""`livestyle styles`"""

import json
import shutil

import click

from livestyle.cli.report import report_error
from livestyle.files.config.library import user_folder
from livestyle.files.config.presets import list_presets
from livestyle.ui.text import printable


@click.command()
@click.option(
    "--json", "as_json", is_flag=True, help="One JSON object for each style, with its source and licence."
)
def command(as_json: bool) -> None:
    """List the styles, with the number that selects each as the value of CC 85."""
    presets = list_presets()
    if as_json:
        for info in presets:
            click.echo(json.dumps(info._asdict(), default=str))
    else:
        width = max((len(printable(info.name)) for info in presets), default=0)
        room = max(20, shutil.get_terminal_size((200, 24)).columns - width - 8)
        for info in presets:
            about = "(cannot be used: see below)" if info.problem else printable(info.description)
            name = click.style(printable(info.name).ljust(width), bold=True)
            click.echo(f"{info.number:3}  {name}  {about if len(about) <= room else about[: room - 1] + '…'}")
        click.secho(f"\nYour own styles go in {printable(user_folder())}", dim=True, err=True)
    for problem in dict.fromkeys(info.problem for info in presets if info.problem):
        report_error(problem)
