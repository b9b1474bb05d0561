"""The `livestyle` command. Each subcommand is a module, imported only when it is called."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from livestyle.errors import LivestyleError

COMMANDS = {
    "run": "Open MIDI ports and restyle what you play, a bar later.",
    "demo": "Restyle a built-in tune; needs no MIDI system.",
    "convert": "Restyle MIDI, ABC, MusicXML or kern files.",
    "detect": "Name the style of files.",
    "train": "Learn a style from your own tunes.",
    "beats": "Find the beats and bar lines of files.",
    "generate": "Make up a melody in a style.",
    "evaluate": "Measure detection on your tunes, with a folder for each style.",
    "inspect": "Show what a style has learned.",
    "styles": "List the styles.",
    "plugin": "Install or remove the VST3 and LV2 plugin.",
    "ports": "List the MIDI ports, and say what is missing.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="livestyle")
def group() -> None:
    """Play a melody into a MIDI port and hear it a bar later in another style."""


def main() -> None:
    # The matrices here are small: a pool of BLAS threads only costs time to start and fights the batches.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Scores are lists of many small tuples and hold no cycles, so frequent collections only cost time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot spell every name
    from livestyle.cli.report import report_error

    try:
        sys.exit(group.main(prog_name="livestyle", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        report_error(error.format_message())
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    except (LivestyleError, OSError) as error:
        report_error(error)
        sys.exit(1)
