"""`livestyle convert`: the engine on files."""

from pathlib import Path

import click

from livestyle.cli import options, reading
from livestyle.cli.batch import Batch
from livestyle.errors import LivestyleError
from livestyle.models.choices import Method
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.ui.text import printable


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--to", "styles", metavar="STYLE", multiple=True, required=True, help="The target. May repeat.")
@options.output_option
@options.force_option
@click.option("--wav", is_flag=True, help="Also write audio beside each output.")
@click.option(
    "--roll", is_flag=True, help="Also write a before-and-after piano roll (.svg) beside each output."
)
@options.amount_option
@options.method_option
@options.from_option
@options.key_option
@options.meter_option
@options.bpm_option
@options.seed_option
@reading.melody_option
@reading.beats_option
@reading.pickup_option
@click.option("--as-written", is_flag=True, help="Take each bar of written music once, with no repeats.")
def command(
    inputs: tuple[Path, ...],
    styles: tuple[str, ...],
    output: Path,
    force: bool,
    wav: bool,
    roll: bool,
    amount: float,
    method: Method | None,
    source: str | None,
    key: Key | None,
    meter: Meter | None,
    bpm: float | None,
    seed: int | None,
    melody: str | None,
    beats: Path | None,
    pickup: float | None,
    as_written: bool,
) -> None:
    """Restyle the melody of MIDI, ABC, MusicXML or kern files, and keep everything else.

    Folders are searched at any depth, and OUT is then a folder with the same file names.
    """
    from livestyle.cli.conversion import Conversion
    from livestyle.engine.setup import Setup
    from livestyle.files.atomic import write_whole
    from livestyle.files.config.presets import load_general, load_preset
    from livestyle.files.outputs import Destination
    from livestyle.files.song.song import Reading

    presets = [load_preset(style) for style in dict.fromkeys(styles)]
    extras = [".wav"] * wav + [".svg"] * roll
    destination = Destination(inputs, output, [preset.name for preset in presets], extras, force=force)
    conversion = Conversion(
        presets,
        load_general(),
        load_preset(source) if source else None,
        Setup(amount=amount, method=method, key=key, seed=seed),
        Reading(melody, meter, bpm, beats, pickup),
        destination,
        repeats=not as_written,
    )
    batch = Batch(conversion, destination.sources)
    for problem in destination.unfound:
        batch.fail(problem)
    for path, converted in batch:
        for remark in dict.fromkeys(converted.remarks):
            click.echo(printable(f"{path}: {remark}"), err=True)
        for reason in converted.problems:
            batch.fail(LivestyleError(f"{path}: {reason}"))
        for target, content in converted.files.items():
            try:
                if content is not None:
                    write_whole(target, content, replace=destination.may_replace(target))
            except OSError as error:
                batch.fail(error)
            else:
                click.echo(printable(target))
    batch.exit_if_failed()
