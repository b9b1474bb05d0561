"""`livestyle detect`: the style of files."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from livestyle.cli import options, reading
from livestyle.cli.batch import Batch
from livestyle.cli.report import report_error
from livestyle.detect.belief import Belief
from livestyle.errors import LivestyleError
from livestyle.music.meter import Meter
from livestyle.ui.text import printable

if TYPE_CHECKING:
    from livestyle.files.song.song import Reading
    from livestyle.models.preset import Preset
    from livestyle.models.style import General

_SHOWN = 3  # the most styles in a line of text,
_SHOWN_SHARE = 0.05  # and the least probability of one after the first


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--among", metavar="STYLE,...", multiple=True, help="The candidates. Default: all that were trained."
)
@click.option(
    "--json", "as_json", is_flag=True, help="One object for each tune, with every candidate's score."
)
@reading.melody_option
@options.meter_option
@options.bpm_option
@reading.beats_option
@reading.pickup_option
def command(
    inputs: tuple[Path, ...],
    among: tuple[str, ...],
    as_json: bool,
    melody: str | None,
    meter: Meter | None,
    bpm: float | None,
    beats: Path | None,
    pickup: float | None,
) -> None:
    """Name the style of MIDI, ABC, MusicXML or kern files. Folders are searched at any depth."""
    from livestyle.files.config.presets import load_candidates, load_general
    from livestyle.files.song.reading import find_scores
    from livestyle.files.song.song import Reading

    names = [name.strip() for text in among for name in text.split(",") if name.strip()]
    if among and not names:
        raise LivestyleError("--among needs the names of styles, such as jig,reel")
    candidates, general = load_candidates(names or None, report_error), load_general()
    _build_now(candidates, general)

    paths, unfound = [], []
    for given in inputs:
        try:
            paths += find_scores([given])
        except LivestyleError as error:
            unfound.append(error)
    job = partial(_hear, candidates, general, Reading(melody, meter, bpm, beats, pickup))
    batch = Batch(job, list(dict.fromkeys(paths)))
    for problem in unfound:
        batch.fail(problem)
    for path, (beliefs, remarks, skipped) in batch:
        for remark in remarks:
            click.echo(printable(f"{path}: {remark}"), err=True)
        for reason in skipped:
            batch.fail(LivestyleError(f"{path}: {reason}"))
        for tune, belief in beliefs.items():
            click.echo(_json(path, tune, belief) if as_json else _words(path, tune, belief))
    batch.exit_if_failed()


def _build_now(candidates: list[Preset], general: General) -> None:
    """Build the automata now, so that a damaged model is reported once and not for every file."""
    from livestyle.detect.detector import detect_style

    detect_style([], candidates, general)


def _hear(
    candidates: list[Preset], general: General, reading: Reading, path: Path
) -> tuple[dict[str, Belief], list[str], list[str]]:
    """Return the belief about each tune of a file, the reader's remarks, and why any tunes were skipped."""
    from livestyle.detect.detector import detect_style
    from livestyle.files.song.reading import read_tunes

    book = read_tunes(path, reading, repeats=False)
    beliefs = {tune.label: detect_style(tune.melodies(), candidates, general) for tune in book.tunes}
    return beliefs, book.remarks(), book.skipped


def _json(path: Path, tune: str, belief: Belief) -> str:
    scores = {name: float(f"{score:.4g}") for name, score in belief.scores.items()}
    source = {"file": str(path), "tune": tune} if tune else {"file": str(path)}
    return json.dumps({**source, "style": belief.label, "verdict": belief.verdict, "scores": scores})


def _words(path: Path, tune: str, belief: Belief) -> str:
    ranked = sorted(belief.scores.items(), key=lambda score: -score[1])[:_SHOWN]
    likely = ranked[:1] + [(name, score) for name, score in ranked[1:] if score >= _SHOWN_SHARE]
    answer = ", ".join(f"{name} {min(score, 0.99):.0%}" for name, score in likely)
    if belief.verdict != "sure":
        answer = f"{belief.verdict} ({answer})" if belief.label else belief.verdict
    return printable(": ".join(filter(None, [str(path), tune, answer])))
