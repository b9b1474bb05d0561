"""livestyle demo"""

from pathlib import Path

import click

from livestyle.ui.text import printable


@click.command("demo")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="livestyle-demo",
    show_default=True,
    metavar="DIR",
    help="Where the results go.",
)
@click.option(
    "--to",
    "styles",
    multiple=True,
    default=("jig", "reel", "jazz", "pop"),
    show_default=True,
    metavar="STYLE",
    help="A style to try. May be repeated.",
)
def command(folder: Path, styles: tuple[str, ...]) -> None:
    """Restyle a built-in tune; needs no MIDI system.

    Shows the readout as the tune goes through each style in turn, then writes the whole tune in each
    as MIDI, audio and a piano roll.
    """
    from livestyle.cli.conversion import rendered
    from livestyle.cli.report import report_error
    from livestyle.engine.setup import Setup
    from livestyle.files.atomic import write_whole
    from livestyle.files.config.presets import load_candidates, load_general, load_preset
    from livestyle.files.convert import convert_song
    from livestyle.files.formats.midi import melody_score
    from livestyle.files.song.song import Reading, find_tune
    from livestyle.music.tunes import HYMN
    from livestyle.ui.reports.medley import medley, replay

    presets = list({preset.name: preset for preset in map(load_preset, styles)}.values())
    general = load_general()
    folder.mkdir(parents=True, exist_ok=True)
    replay(medley(HYMN, presets, general, load_candidates(on_error=report_error)))

    tune = find_tune(melody_score(HYMN.melody, HYMN.bpm), Reading())
    stem = HYMN.melody.name.lower().replace(" ", "-")  # a plain jig.mid might be the user's own
    for suffix in (".mid", ".wav"):
        write_whole(folder / f"{stem}{suffix}", rendered(tune, tune.score, "original", suffix))
    for preset in presets:
        score = convert_song(tune, preset, general, Setup())
        for suffix in (".mid", ".wav", ".png"):
            write_whole(folder / f"{stem}-{preset.name}{suffix}", rendered(tune, score, preset.name, suffix))
    example = folder / f"{stem}-{presets[0].name}.wav"
    click.echo(f"Wrote each style as .mid, .wav and .png. Try {printable(example)}")
    click.echo("To play your own melody, with or without MIDI: livestyle run --web")
