"""Errors on standard error, the same way from every command."""

import click

from livestyle.ui.text import printable


def report_error(error: Exception | str) -> None:
    if isinstance(error, OSError) and error.strerror:
        error = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    click.echo("\n".join(map(printable, f"livestyle: {error}".split("\n"))), err=True)
