"""`livestyle train`"""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livestyle.cli.options import Parsed, meter_option, one_seed_option
from livestyle.cli.reading import beats_option, melody_option, pickup_option
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.ui.text import printable

if TYPE_CHECKING:
    from livestyle.files.song.song import Reading
    from livestyle.music.notes import Melody
    from livestyle.training.style import Progress, Training


def _parse_components(text: str) -> int | tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,6})\s*(?:[x×]\s*(\d{1,6})\s*)?", text, re.IGNORECASE)
    if not match:
        raise LivestyleError(f"{text!r} is not a number like 4, or scales by rhythms like 2x3")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--name", required=True, metavar="NAME", help="What to call the style.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write it. Default: your preset folder, where every command finds it.",
)
@click.option("--replace", "--force", "replace", is_flag=True, help="Replace a style of that name.")
@click.option("--base", metavar="STYLE", help="A style to fill in what a few tunes leave open.")
@click.option(
    "--components",
    type=Parsed("components", _parse_components),
    metavar="N",
    help="The number of sub-styles, like 4, or scales by rhythms, like 2x3. Default: held-out tunes decide.",
)
@one_seed_option("The same tunes and seed give the same style.", default=0)
@melody_option
@meter_option
@beats_option
@pickup_option
@click.option("--description", default="", help="A line for `livestyle styles`.")
@click.option("--source", default="", help="Where the tunes come from.")
@click.option("--licence", "--license", default="", help="Their terms of use.")
def command(
    inputs: tuple[Path, ...],
    name: str,
    folder: Path | None,
    replace: bool,
    base: str | None,
    components: int | tuple[int, int] | None,
    seed: int,
    melody: str | None,
    meter: Meter | None,
    beats: Path | None,
    pickup: float | None,
    description: str,
    source: str,
    licence: str,
) -> None:
    """Learn a style from MIDI, ABC, MusicXML or kern files, or folders of them. Five tunes are enough."""
    from livestyle.files.atomic import check_writable
    from livestyle.files.config.presets import load_general, load_preset, preset_path, save_preset
    from livestyle.files.song.song import Reading
    from livestyle.training.style import train_style

    if missing := [path for path in inputs if not path.exists()]:
        raise LivestyleError(f"{missing[0]}: no such file or folder, so nothing was learned or written")
    check_writable(preset_path(name, folder, replace=replace))
    base_preset = load_preset(base) if base else None
    found, skipped = _read(inputs, Reading(melody=melody, meter=meter, beats=beats, pickup=pickup))
    with _progress_bar(moving=True) as show:
        training = train_style(
            [line for _, line in found],
            load_general(),
            base=base_preset.model if base_preset else None,
            components=components,
            seed=seed,
            progress=show,
        )
    for copy, original in training.duplicates.items():
        _tell(f"dropped {found[copy][0]}: it repeats {found[original][0]}")
    learned = f"Learned from {_count(len(training.melodies), 'melody', 'melodies')}"
    path = save_preset(
        name,
        training.model.arrays,
        folder,
        description=description or (f"{learned}, based on {base_preset.name}" if base_preset else learned),
        source=source,
        licence=licence,
        replace=replace,
    )
    _summarise(training, learned, skipped)
    click.echo(printable(f"Wrote {path}"))
    click.echo(printable(f"Try it: livestyle run --style {shlex.quote(str(path) if folder else name)}"))
    if skipped:
        sys.exit(1)


def _read(inputs: Sequence[Path], reading: Reading) -> tuple[list[tuple[str, Melody]], int]:
    """Return each melody with where it was found, and the number of files and tunes that gave none."""
    from livestyle.cli.batch import Batch
    from livestyle.files.song.reading import find_scores

    found: list[tuple[str, Melody]] = []
    unfound: list[Exception] = []
    files = find_scores(inputs, unfound.append)
    places = {path: place for place, path in enumerate(files, 1)}
    batch = Batch(partial(_read_file, reading), files, lambda error: _tell(f"skipped {error}"))
    for problem in unfound:
        batch.fail(problem)
    with _progress_bar(moving=False) as show:
        for path, (melodies, remarks, skipped) in batch:
            found += melodies
            for remark in remarks:
                _tell(f"{path}: {remark}")
            for reason in skipped:
                batch.fail(LivestyleError(f"{path}: {reason}"))
            show("Reading", places[path] / len(files))
    if not found:
        raise LivestyleError("no file had a melody to learn from, so nothing was written")
    return found, batch.failures


def _read_file(reading: Reading, path: Path) -> tuple[list[tuple[str, Melody]], list[str], list[str]]:
    """Return a file's melodies with where each was found, the reader's remarks, and what was skipped."""
    from livestyle.files.song.reading import read_tunes
    from livestyle.training.style import MIN_NOTES

    book, found = read_tunes(path, reading, repeats=False), []
    for tune in book.tunes:
        melodies = [melody for melody in tune.melodies() if len(melody) >= MIN_NOTES]
        if not melodies:
            book.skipped.append(f"{tune.label} has no melody of {MIN_NOTES} notes or more".strip())
        where = f"{path}, {tune.label}" if tune.label else str(path)
        found += [(f"{where} in {m.meter}" if len(melodies) > 1 else where, m) for m in melodies]
    return found, book.remarks(), book.skipped


@contextmanager
def _progress_bar(*, moving: bool) -> Iterator[Progress]:
    """Yield a function that shows progress, if standard error is a terminal.

    With `moving`, a thread keeps redrawing the bar. That is unsafe while workers are being forked.
    """
    if not sys.stderr.isatty():
        yield lambda doing, share: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        *progress.Progress.get_default_columns()[:3],
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=moving
    ) as bar:
        task = bar.add_task("", total=100)

        def show(doing: str, share: float) -> None:
            percent = round(100 * share)
            bar.update(task, description=doing, completed=percent, refresh=percent != bar.tasks[0].completed)

        yield show


def _tell(remark: str) -> None:
    print(printable(remark), file=sys.stderr)  # not click.echo, which would write over the progress bar


def _summarise(training: Training, learned: str, skipped: int) -> None:
    from livestyle.models.describe import rhythm_words, scale_words

    left_out = [f"{skipped:,} skipped"] if skipped else []
    if training.duplicates:
        left_out.append(f"{_count(len(training.duplicates), 'duplicate', 'duplicates')} dropped")
    click.echo("; ".join([f"{learned} ({sum(map(len, training.melodies)):,} notes)", *left_out]) + ".")
    if training.held_out_melodies:
        held_out = _count(training.held_out_melodies, "held-out melody", "held-out melodies")
        click.echo(f"Pitch class and onset take {training.held_out_bits:.2f} bits a note on {held_out}.")
    else:
        click.echo("That is too few melodies to hold any out and measure bits a note.")
    click.echo("Sub-styles:")
    for number, torus in enumerate(training.model.mixture.components, 1):
        click.echo(f"{number:3}  {torus.weight:4.0%}  {scale_words(torus)}; {rhythm_words(torus)}")


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
