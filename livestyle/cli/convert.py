"""`livestyle convert`: the engine on files."""

from pathlib import Path

import click

from livestyle.cli import options, reading
from livestyle.cli.batch import Batch
from livestyle.engine.setup import Accompaniment, Setup
from livestyle.engine.time.delay import Delay
from livestyle.errors import LivestyleError
from livestyle.models.choices import MAX_SEED, Method
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.ui.text import printable

MAX_VARIATIONS = 100


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--to", "styles", metavar="STYLE", multiple=True, help="The melody's new style. May repeat.")
@click.option(
    "--part",
    "parts",
    metavar="TRACK=STYLE",
    multiple=True,
    help="Restyle this track too, named as for --melody, like bass=jazz or 3=jig. May repeat.",
)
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
@click.option(
    "--seed",
    "seeds",
    type=options.SEED,
    metavar="N",
    multiple=True,
    help="Another number gives another variation. May repeat, to write NAME-N.mid for each.",
)
@click.option(
    "--variations",
    type=click.IntRange(1, MAX_VARIATIONS),
    default=1,
    metavar="N",
    help="Write N different takes, as NAME-1.mid and so on. --seed 2 then gives the second again.",
)
@options.delay_option
@options.accompaniment_option
@options.split_option
@reading.melody_option
@reading.beats_option
@reading.pickup_option
@click.option("--as-written", is_flag=True, help="Take each bar of written music once, with no repeats.")
def command(
    inputs: tuple[Path, ...],
    styles: tuple[str, ...],
    parts: tuple[str, ...],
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
    seeds: tuple[int, ...],
    variations: int,
    delay: Delay,
    accompaniment: Accompaniment,
    split: int,
    melody: str | None,
    beats: Path | None,
    pickup: float | None,
    as_written: bool,
) -> None:
    """Restyle the melody of MIDI, ABC, MusicXML or kern files, and bring the accompaniment along.

    Folders are searched at any depth, and OUT is then a folder with the same file names.
    """
    from livestyle.cli.conversion import Conversion
    from livestyle.files.config.presets import load_general, load_preset
    from livestyle.files.outputs import Destination
    from livestyle.files.song.song import Reading

    if not (styles or parts):
        raise click.UsageError("Missing option '--to'.")
    takes = _takes(seeds, variations)
    others = [(track, load_preset(style)) for track, style in map(_track_and_style, parts)]
    presets = [load_preset(style) for style in dict.fromkeys(styles)]
    methods = {method or preset.choices.method for preset in (*presets, *(preset for _, preset in others))}
    if len(takes) > 1 and "elastic" not in methods:
        raise click.UsageError("m1, m2 and m3 have only one answer; variations need --method elastic.")
    extras = [".wav"] * wav + [".svg"] * roll
    destination = Destination(
        inputs, output, [preset.name for preset in presets] or [""], extras, force=force, takes=list(takes)
    )
    conversion = Conversion(
        presets,
        others,
        takes,
        load_general(),
        load_preset(source) if source else None,
        Setup(amount=amount, method=method, key=key, delay=delay, accompaniment=accompaniment, split=split),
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
        batch.write(converted.files, destination.may_replace)
    batch.exit_if_failed()


def _takes(seeds: tuple[int, ...], variations: int) -> dict[str, int | None]:
    """Return the seed of each take, by what is added to its file's name."""
    seeds = tuple(dict.fromkeys(seeds))
    if len(seeds) > 1 and variations > 1:
        raise click.UsageError("give --variations with one --seed, or several --seed without it.")
    if len(seeds) > 1:
        return {f"-{seed}": seed for seed in seeds}
    if variations > 1:
        first = seeds[0] if seeds else 1
        return {f"-{number + 1}": (first + number) % (MAX_SEED + 1) for number in range(variations)}
    return {"": seeds[0] if seeds else None}


def _track_and_style(text: str) -> tuple[str, str]:
    track, _, style = text.rpartition("=")
    if not (track.strip() and style.strip()):
        raise click.BadParameter(f"{text!r} is not a track and a style, like bass=jazz.", param_hint="--part")
    return track.strip(), style.strip()
