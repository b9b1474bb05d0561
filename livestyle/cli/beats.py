"""`livestyle beats`: where the beats and bar lines of files lie."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livestyle.cli import options, reading
from livestyle.cli.batch import Batch
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.ui.text import printable

if TYPE_CHECKING:
    from livestyle.files.outputs import Destination
    from livestyle.files.song.song import Reading


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    required=True,
    type=click.Path(path_type=Path),
    help="A .csv beat file; a .mid with the music on its true bar lines; or, with no suffix, a folder.",
)
@click.option("--midi", is_flag=True, help="Write MIDI files into the folder, in place of beat files.")
@options.force_option
@reading.melody_option
@options.meter_option
@options.bpm_option
@reading.beats_option
@reading.pickup_option
def command(
    inputs: tuple[Path, ...],
    output: Path,
    midi: bool,
    force: bool,
    melody: str | None,
    meter: Meter | None,
    bpm: float | None,
    beats: Path | None,
    pickup: float | None,
) -> None:
    """Write the beats that `convert` would use, as a file to correct and give to --beats.

    Each file of a folder gives OUT/NAME.beats.csv. A .mid output is the same music, sounding as it did,
    with a tempo map and time signatures that put a DAW's bar lines in the right places.
    """
    from livestyle.files.outputs import MIDI_OUTPUTS, Destination
    from livestyle.files.song.beats import BEATS_SUFFIX
    from livestyle.files.song.song import Reading

    suffix = ".mid" if midi else BEATS_SUFFIX
    destination = Destination(
        inputs, output, [""], force=force, suffixes=(".csv", ".txt", *MIDI_OUTPUTS), suffix=suffix
    )
    batch = Batch(
        partial(_outputs, Reading(melody, meter, bpm, beats, pickup), destination), destination.sources
    )
    for problem in destination.unfound:
        batch.fail(problem)
    for path, (files, remarks, skipped) in batch:
        for remark in remarks:
            click.echo(printable(f"{path}: {remark}"), err=True)
        for reason in skipped:
            batch.fail(LivestyleError(f"{path}: {reason}"))
        batch.write(files, destination.may_replace)
    batch.exit_if_failed()


def _outputs(
    reading: Reading, destination: Destination, path: Path
) -> tuple[dict[Path, bytes], list[str], list[str]]:
    """The files to write for one input, what to say about its bar lines, and the tunes that were skipped."""
    from livestyle.files.formats.midi import midi_bytes
    from livestyle.files.outputs import MIDI_OUTPUTS, tune_name
    from livestyle.files.song.beats import beats_text
    from livestyle.files.song.reading import read_tunes
    from livestyle.files.song.rebar import rebarred

    book, files, remarks = read_tunes(path, reading), {}, []
    count = len(book.tunes) + len(book.skipped)
    for song in book.tunes:
        (target,) = destination.targets(
            path, 0, tune_name(song.number, count, song.score.name) if count > 1 else None
        )
        is_midi = target.suffix.lower() in MIDI_OUTPUTS
        files[target] = midi_bytes(rebarred(song)) if is_midi else beats_text(song.beats()).encode()
        if song.placing:
            remarks.append(f"{song.label}: {song.placing}".removeprefix(": "))
    return files, remarks, book.skipped
