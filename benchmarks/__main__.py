"""Prints each benchmark beside its peer, as a Markdown table. Run it on an idle machine."""

import os
from importlib import import_module

import click

TOPICS = ("restyle", "automata", "training", "convert", "beats", "commands", "live", "plugin")


@click.command(help=__doc__)
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
def main(topics: tuple[str, ...]) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and for the peers alike
    for topic in topics or TOPICS:
        click.echo(
            f"\n### {topic}\n\n| What | livestyle | Beside | Which takes | Ratio |\n|---|--:|---|--:|--:|"
        )
        for what, ours, peer, theirs, unit in import_module(f"benchmarks.{topic}").compare():
            ratio = f"{ours / theirs:.3g}" if theirs else "equal" if not ours else "more"
            click.echo(f"| {what} | {ours:.3g} {unit} | {peer} | {theirs:.3g} {unit} | {ratio} |")


if __name__ == "__main__":
    main()
