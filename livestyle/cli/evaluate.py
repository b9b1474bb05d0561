"""`livestyle evaluate`: the cross-validation of the automata paper (its Table 1), on any folders."""

from __future__ import annotations

import json
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livestyle.cli.batch import Batch
from livestyle.cli.options import one_seed_option
from livestyle.cli.reading import melody_option
from livestyle.errors import LivestyleError
from livestyle.ui.text import printable

if TYPE_CHECKING:
    from livestyle.files.song.song import Reading
    from livestyle.training.evaluation import Piece, Results


@click.command()
@click.argument(
    "folders",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option("--folds", type=click.IntRange(2), default=10, metavar="N", help="Default: 10.")
@click.option(
    "--pieces", type=click.IntRange(2), metavar="N", help="Take this many of each style. Default: all."
)
@click.option("--typed/--untyped", default=None, help="Only this kind of automaton. Default: both.")
@one_seed_option("Another number draws other pieces and folds.", default=0)
@click.option("--json", "as_json", is_flag=True, help="One object for each kind of automaton.")
@melody_option
def command(
    folders: tuple[Path, ...],
    folds: int,
    pieces: int | None,
    typed: bool | None,
    seed: int,
    as_json: bool,
    melody: str | None,
) -> None:
    """Cross-validate the paper's automata: confusion matrix, precision, recall and perplexity.

    Each DIR is a style, and folders with the same name are one. A single DIR
    must hold a folder for each style.
    """
    from livestyle.files.song.reading import find_scores
    from livestyle.files.song.song import Reading
    from livestyle.training.evaluation import Experiment, Results

    if len(folders) == 1:
        folders = tuple(
            sorted(path for path in folders[0].iterdir() if path.is_dir() and path.name[0] != ".")
        )
    names = {folder: Path(os.path.normpath(folder.absolute())).name for folder in folders}
    styles: dict[str, list[Piece]] = {name: [] for name in names.values()}
    if len(styles) < 2:
        raise LivestyleError("give two or more folders with different names, one for each style")

    owners = {path: name for folder, name in names.items() for path in find_scores([folder])}
    batch = Batch(partial(_read, Reading(melody)), list(owners))
    for path, (found, skipped) in batch:
        styles[owners[path]] += found
        for reason in skipped:
            batch.fail(LivestyleError(f"{path}: {reason}"))
    for name, found in styles.items():
        if len(found) < 2:
            raise LivestyleError(
                f"{name}: a style needs at least 2 readable tunes, and this has {len(found)}"
            )

    experiment = Experiment(list(styles.values()), folds, pieces, seed)
    for kind in (False, True) if typed is None else (typed,):
        runs = Batch(partial(experiment.run, kind), range(experiment.folds))
        results = Results.pooled(result for _, result in runs)
        click.echo((_json if as_json else _table)(list(styles), kind, experiment.folds, results))
    batch.exit_if_failed()


def _read(reading: Reading, path: Path) -> tuple[list[Piece], list[str]]:
    """Return a file's tunes that have true bar lines, and the reason for each one that is left out."""
    from livestyle.files.song.reading import read_tunes

    book = read_tunes(path, reading, repeats=False)
    untimed = [
        f"{tune.label} left out, as its bar lines mean nothing" for tune in book.tunes if not tune.metrical
    ]
    return [tune.melodies() for tune in book.tunes if tune.metrical], [
        *book.skipped,
        *map(str.strip, untimed),
    ]


def _json(names: list[str], typed: bool, folds: int, results: Results) -> str:
    by_style = {
        figure: dict(zip(names, getattr(results, figure).round(4).tolist(), strict=True))
        for figure in ("confusion", "recall", "precision", "perplexity")
    }
    return json.dumps({"typed": typed, "folds": folds, "accuracy": round(results.accuracy, 4), **by_style})


def _table(names: list[str], typed: bool, folds: int, results: Results) -> str:
    names = list(map(printable, names))
    rows = [["played \\ named", *names, "recall", "perplexity"]]
    for name, counts, recall, perplexity in zip(
        names, results.confusion, results.recall, results.perplexity, strict=True
    ):
        rows.append([name, *map(str, counts), f"{recall:.1%}", f"{perplexity:.2f}"])
    rows.append(["precision", *(f"{precision:.1%}" for precision in results.precision), "", ""])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows]
    kind = "Typed" if typed else "Untyped"
    heading = (
        f"{kind} automata, {folds} folds: {results.accuracy:.2%} of {results.confusion.sum():,} pieces right"
    )
    return "\n".join([heading, *lines, ""])
