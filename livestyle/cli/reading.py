"""Options that say how to read a music file, shared by every command that reads one."""

from pathlib import Path

import click

from livestyle.cli.options import Number

melody_option = click.option(
    "--melody",
    metavar="PART",
    help="Where the melody is: a track's number, part of its name, or a channel like ch3. Default: find it.",
)
beats_option = click.option(
    "--beats",
    type=click.Path(exists=True, path_type=Path),
    help="A file of seconds,is_downbeat lines, or a folder of NAME.beats.csv files. Default: find the beats.",
)
pickup_option = click.option(
    "--pickup",
    type=Number(0, 32),
    metavar="BEATS",
    help="Beats from the first note to the first bar line; 0 keeps the file's. Default: find it.",
)
