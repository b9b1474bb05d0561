"""Retrain the bundled presets and the general model.

    python -m scripts.retrain CORPUS
    python -m scripts.retrain CORPUS --styles jig,reel --parts phrase,rates

CORPUS holds train/<style>/*.mid, and an index.csv that gives each file's licence. Beside it lie songs/,
laid out in the same way, and scarlatti-free/. The YAML files are left alone: each one that names a model
of its own is a style to train. The parts of an archive that are not asked for are kept.
"""

import csv
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from livestyle.files.config.archive import load_arrays, save_arrays
from livestyle.files.config.library import bundled_folder
from livestyle.files.config.recipe import read_recipe
from livestyle.files.song.reading import read_melodies
from livestyle.files.song.song import Reading
from livestyle.models.arrays import Arrays
from livestyle.models.backoff import Floats
from livestyle.models.phrase import Leanings
from livestyle.models.style import General, Storable, StyleModel
from livestyle.music.notes import Melody
from livestyle.training.automata import learn_background
from livestyle.training.consonance import count_relations, learn_consonance
from livestyle.training.general import pool_modes
from livestyle.training.phrase import learn_general_network
from livestyle.training.rhythm_prior import learn_rhythm_prior
from livestyle.training.style import Lessons, usable

MODELS = bundled_folder() / "models"
GENERAL = "general"
STYLES = sorted(path.stem for path in bundled_folder().glob("*.yaml") if read_recipe(path).model)
PARTS = ("torus", "automata", "phrase", "rates", "manner", "consonance")
# Its sources are share-alike, so it has a folder of its own and nothing of it goes into the general model.
APART = {"scarlatti": "scarlatti-free"}
# Styles with songs that may be shipped. The first three write their harmony out, and teach the other styles.
SONG_STYLES = ("pop", "lied", "chorale", "jazz", "blues")
# As index.csv spells them. A file under any other terms is left out.
SHIPPABLE = {
    "CC0-1.0",
    "MIT",
    "MIT;ODbL-1.0",
    "PD-music;encoding-by-permission",
    "Unlicense;CC0-1.0",
    "public-domain",
}


def read_style(corpus: Path, style: str) -> list[Melody]:
    with (corpus / "index.csv").open(encoding="utf-8", newline="") as index:
        rows = [row for row in csv.DictReader(index) if (row["split"], row["style"]) == ("train", style)]
    files = sorted(corpus / row["file"] for row in rows if row["licence"] in SHIPPABLE)
    if style in APART:
        files = sorted((corpus.parent / APART[style]).glob("*.mid"))
    if not files:
        raise click.ClickException(f"{corpus} has no tunes of {style} that may be shipped")
    true_bar_lines = Reading(pickup=0)
    return usable([melody for file in files for melody in read_melodies(file, true_bar_lines)])[0]


def song_counts(corpus: Path, style: str) -> Floats:
    from benchmarks.songs import read_songs  # it needs symusic, which nothing else here does

    return count_relations(
        (song.sounds, song.meter) for song in read_songs(corpus.parent / "songs", "train", style)
    )


def stored(name: str) -> Arrays:
    path = MODELS / f"{name}.npz"
    return load_arrays(path) if path.exists() else {}


def update(name: str, **parts: Storable) -> None:
    """Replace these parts of an archive, and keep the rest."""
    old = stored(name)
    kept = {
        table: old[table]
        for table in old
        if table.partition(".")[0] in {*StyleModel.PARTS, *General.PARTS} - {*parts}
    }
    save_arrays(MODELS / f"{name}.npz", kept | dict(StyleModel.from_parts(**parts).arrays))


def retrain_torus(style: str, melodies: list[Melody]) -> None:
    lessons = Lessons(melodies, General({}))
    update(style, mixture=lessons.mixture, plain=lessons.plain)


def retrain_general(corpus: Path, styles: dict[str, list[Melody]], parts: Iterable[str]) -> None:
    tunes = list(styles.values())
    if "torus" in parts:
        update(GENERAL, mixture=pool_modes([StyleModel(stored(style)).mixture for style in styles]))
    if "automata" in parts:
        update(GENERAL, rhythm_prior=learn_rhythm_prior(tunes), background=learn_background(tunes))
    if "phrase" in parts:
        # The melodies that each style holds out must be new to it, or they would flatter its phrase model.
        network, biases = learn_general_network(
            [Lessons(melodies, General({})).heard[1] for melodies in tunes]
        )
        update(GENERAL, phrase=network, leanings=Leanings(biases))
    if "consonance" in parts:
        update(
            GENERAL, consonance=learn_consonance([song_counts(corpus, style) for style in SONG_STYLES[:3]])
        )


def retrain_rest(corpus: Path, parts: Iterable[str], style: str, melodies: list[Melody]) -> None:
    """The parts that depend on the general model."""
    lessons = Lessons(melodies, General(stored(GENERAL)))
    lessons.mixture = StyleModel(stored(style)).mixture
    names = {"edits", *parts} - {"torus"} | ({"experts"} if "phrase" in parts else set())
    if "consonance" in names and style in SONG_STYLES:
        lessons.consonance = learn_consonance([song_counts(corpus, style)])
    update(style, **{name: getattr(lessons, name) for name in names})


def chosen(text: str, known: tuple[str, ...]) -> list[str]:
    names = text.split(",") if text else list(known)
    if unknown := set(names) - set(known):
        raise click.UsageError(f"{', '.join(unknown)}: choose from {', '.join(known)}")
    return names


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--styles", default="", help=f"Only these, with commas. The general model is `{GENERAL}`.")
@click.option("--parts", default="", help=f"Only these of {', '.join(PARTS)}, with commas.")
@click.option("--jobs", type=click.IntRange(1), help="Processes to use. By default, one for each core.")
def main(corpus: Path, styles: str, parts: str, jobs: int | None) -> None:
    names, redo = chosen(styles, (*STYLES, GENERAL)), chosen(parts, PARTS)
    own = [name for name in names if name != GENERAL]
    needed = STYLES if GENERAL in names else own
    start = time.monotonic()

    def done(stage: str) -> None:
        click.echo(f"{time.monotonic() - start:5.1f} s  {stage}")

    with ProcessPoolExecutor(jobs) as pool:
        tunes = dict(zip(needed, pool.map(partial(read_style, corpus), needed), strict=True))
        done(f"read {sum(map(len, tunes.values()))} melodies")
        if "torus" in redo:
            list(pool.map(retrain_torus, own, map(tunes.get, own)))
            done("mixtures")
        if GENERAL in names:
            retrain_general(corpus, {style: tunes[style] for style in STYLES if style not in APART}, redo)
            done(GENERAL)
        for style, _ in zip(
            own, pool.map(partial(retrain_rest, corpus, redo), own, map(tunes.get, own)), strict=True
        ):
            done(style)


if __name__ == "__main__":
    main()
