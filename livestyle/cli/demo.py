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
    from livestyle.files.convert import convert_tune
    from livestyle.files.midi import melody_score
    from livestyle.files.presets import load_candidates, load_general, load_preset
    from livestyle.files.tune import Reading, find_tune
    from livestyle.music.tunes import HYMN
    from livestyle.ui.medley import medley, replay

    presets = list({preset.name: preset for preset in map(load_preset, styles)}.values())
    general = load_general()
    folder.mkdir(parents=True, exist_ok=True)
    replay(medley(HYMN, presets, general, load_candidates(on_error=report_error)))

    tune = find_tune(melody_score(HYMN.melody, HYMN.bpm), Reading())
    versions = [("original", tune.score, [".mid", ".wav"])]
    versions += [(p.name, convert_tune(tune, p, general, Setup()), [".mid", ".wav", ".png"]) for p in presets]
    click.echo(f"\n{HYMN.melody.name} is in {printable(folder)}:")
    for name, score, suffixes in versions:
        for suffix in suffixes:
            write_whole(folder / f"{name}{suffix}", rendered(tune, score, name, suffix))
        click.echo("  " + "  ".join(printable(name + suffix) for suffix in suffixes))
    click.echo("To play a melody of your own, with or without a MIDI keyboard: livestyle run --web")
