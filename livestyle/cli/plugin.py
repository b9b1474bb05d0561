"""`livestyle plugin`"""

from pathlib import Path

import click

from livestyle.plugin import install as installer
from livestyle.plugin.build import FORMATS
from livestyle.ui.text import printable

_folder_option = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Use this folder, and not your own plugin folders.",
)


@click.group()
def command() -> None:
    """Install or remove the VST3 and LV2 plugin."""


@command.command()
@click.option(
    "--format",
    "only",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Build only this one. Default: both.",
)
@click.option(
    "--headers",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Also look here for the LV2 or DPF headers. It may be repeated.",
)
@_folder_option
def install(only: str | None, headers: tuple[Path, ...], folder: Path | None) -> None:
    """Build the plugin and put it where DAWs look.

    Run it again after you move or update livestyle, and to add new styles to the LV2's menu.
    """
    for bundle in installer.install([only] if only else list(FORMATS), headers, folder):
        click.echo(f"Installed {printable(bundle)}")
    click.echo(
        "Have your DAW scan for plugins, then put livestyle on a MIDI track, ahead of the synthesiser."
    )


@command.command()
@_folder_option
def uninstall(folder: Path | None) -> None:
    """Remove the plugin. Your styles and projects stay."""
    removed = installer.uninstall(folder)
    click.echo(
        "\n".join(f"Removed {printable(bundle)}" for bundle in removed) or "The plugin is not installed."
    )
