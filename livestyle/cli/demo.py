"""livestyle demo"""

import hashlib
from pathlib import Path

import click

from livestyle.cli.options import force_option
from livestyle.ui.text import printable

_RECORD = ".livestyle-demo"  # digests of the files that the demo wrote, which are the ones it may replace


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
@force_option
def command(folder: Path, styles: tuple[str, ...], force: bool) -> None:
    """Restyle a built-in tune; needs no MIDI system.

    Shows the readout as the tune goes through each style in turn, then writes the whole tune in each
    as MIDI, audio and a piano roll.
    """
    from livestyle.cli.conversion import rendered
    from livestyle.cli.report import report_error
    from livestyle.engine.setup import Setup
    from livestyle.files.atomic import check_writable, write_whole
    from livestyle.files.config.presets import load_candidates, load_general, load_preset
    from livestyle.files.convert import convert_song
    from livestyle.files.formats.midi import tune_score
    from livestyle.files.song.song import Reading, find_tune
    from livestyle.music.tunes import HYMN
    from livestyle.ui.reports.medley import medley, replay

    presets = list({preset.name: preset for preset in map(load_preset, styles)}.values())
    general = load_general()
    stem = HYMN.melody.name.lower().replace(" ", "-")
    original = [folder / f"{stem}{suffix}" for suffix in (".mid", ".wav")]
    styled = {
        folder / f"{stem}-{preset.name}{suffix}": preset.name
        for preset in presets
        for suffix in (".mid", ".wav", ".png")
    }
    record = folder / _RECORD
    written = set(record.read_bytes().split()) if record.is_file() else set()
    for path in [*original, *styled]:
        check_writable(path, replace=force or (path.is_file() and _digest(path.read_bytes()) in written))
    folder.mkdir(parents=True, exist_ok=True)
    replay(medley(HYMN, presets, general, load_candidates(on_error=report_error)))

    tune = find_tune(tune_score(HYMN), Reading())
    scores = {preset.name: convert_song(tune, preset, general, Setup()) for preset in presets}
    files = {path: rendered(tune, tune.score, "original", path.suffix) for path in original}
    files |= {path: rendered(tune, scores[style], style, path.suffix) for path, style in styled.items()}
    # The record comes first, so that a run that is cut short still knows its files the next time.
    write_whole(record, b"\n".join(sorted(written | set(map(_digest, files.values())))))
    for path, content in files.items():
        write_whole(path, content)
    example = folder / f"{stem}-{presets[0].name}.wav"
    click.echo(f"Wrote each style as .mid, .wav and .png. Try {printable(example)}")
    click.echo("To play your own melody, with or without MIDI: livestyle run --web")


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
