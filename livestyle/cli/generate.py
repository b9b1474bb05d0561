"""`livestyle generate`: a new melody from a style's automaton."""

from __future__ import annotations

import random
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livestyle.cli.options import BPM, METER, force_option, one_seed_option, output_option
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.ui.text import printable

if TYPE_CHECKING:
    from livestyle.music.notes import Melody


@click.command()
@click.argument("style")
@output_option
@force_option
@click.option(
    "--bars", "--length", "bars", type=int, default=16, metavar="N", help="How many bars. Default: 16."
)
@one_seed_option("The same number gives the same melody. Default: a new one.")
@click.option("--meter", type=METER, help="Like 3/4 or 6/8. Default: the style's commonest.")
@click.option("--bpm", type=BPM, default=120.0, metavar="BPM", help="Beats a minute. Default: 120.")
@click.option("--wav", is_flag=True, help="Also write audio beside the output.")
@click.option("--roll", is_flag=True, help="Also write a piano roll (.svg) beside the output.")
def command(
    style: str,
    output: Path,
    force: bool,
    bars: int,
    seed: int | None,
    meter: Meter | None,
    bpm: float,
    wav: bool,
    roll: bool,
) -> None:
    """Make up a melody in STYLE, between G3 and C6."""
    from livestyle.files.atomic import check_writable, write_whole
    from livestyle.files.config.presets import load_preset
    from livestyle.files.outputs import OUTPUT_SUFFIXES
    from livestyle.models.generation import generate

    preset = load_preset(style)
    seed = random.randrange(100_000) if seed is None else seed
    typed = output
    if output.is_dir() or not output.suffix:
        output /= f"{preset.name}-{seed}.mid"
    if output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise LivestyleError(
            f"-o {output}: give a folder, or a file that ends in {', '.join(OUTPUT_SUFFIXES)}"
        )
    melody = generate(preset, bars, seed, meter)
    targets = [output, *map(output.with_suffix, [".wav"] * wav + [".svg"] * roll)]
    for target in targets:
        check_writable(target, replace=force or target == typed)
    contents = {target: _rendered(melody, bpm, target.suffix.lower()) for target in targets}
    for target, content in contents.items():
        write_whole(target, content)
        click.echo(printable(target))
    click.echo(printable(f"{bars} bars of {preset.name} in {melody.meter}, with --seed {seed}"), err=True)


def _rendered(melody: Melody, bpm: float, suffix: str) -> bytes:
    from livestyle.files.formats.midi import melody_score, midi_bytes
    from livestyle.files.outputs import MIDI_OUTPUTS

    if suffix in MIDI_OUTPUTS:
        return midi_bytes(melody_score(melody, bpm))
    from livestyle.ui.reports.audio import Sounded, render_wav
    from livestyle.ui.reports.roll import Lane, render_png, render_svg

    meter, bars = melody.meter, int(melody.bar_numbers()[-1]) + 1
    bar_seconds = 60 / bpm * meter.bar_quarters / meter.beat_quarters
    starts = melody.onset_ticks * bar_seconds / meter.bar_ticks
    ends = starts + melody.length_ticks * bar_seconds / meter.bar_ticks
    rows = zip(melody.pitches.tolist(), starts.tolist(), ends.tolist(), strict=True)
    notes = [Sounded(pitch, 80, start, end) for pitch, start, end in rows]
    if suffix == ".wav":
        return render_wav(notes)
    lines = [bar * bar_seconds for bar in range(bars + 1)]
    return (render_png if suffix == ".png" else render_svg)([Lane(melody.name, notes)], lines)
