"""`livestyle inspect`"""

from pathlib import Path

import click

from livestyle.cli.options import force_option
from livestyle.cli.report import report_error
from livestyle.errors import LivestyleError
from livestyle.files.atomic import check_writable, write_whole
from livestyle.ui.text import printable


@click.command()
@click.argument("style")
@click.option(
    "--against",
    metavar="STYLE",
    help="The style whose notes are compared with this one's. Default: the nearest.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default=".",
    help="The page, as an .html file or a folder for it. Default: livestyle-STYLE.html, here.",
)
@force_option
def command(style: str, against: str | None, output: Path, force: bool) -> None:
    """Show what a style has learned: in words here, and in pictures on one page for a browser."""
    from livestyle.files.config.library import Library
    from livestyle.files.config.presets import load_candidates, load_general, load_preset
    from livestyle.ui.reports.inspect_findings import study
    from livestyle.ui.reports.inspect_page import render_page

    preset = load_preset(style)
    if output.is_dir() or not output.suffix:
        output /= f"livestyle-{preset.name}.html"
        check_writable(output, replace=force)
    elif output.suffix.lower() not in (".html", ".htm"):
        raise LivestyleError(
            f"{output}: inspect writes a web page; give -o a folder, or a name ending in .html"
        )
    library = Library()
    findings = study(
        preset,
        library.resolve(library.find(style)).credits,
        load_candidates(on_error=report_error),
        load_general(),
        load_preset(against) if against else None,
    )
    click.echo("\n".join(findings.lines()))
    write_whole(output, render_page(findings))
    click.echo(f"\nPictures: {printable(output)}")
