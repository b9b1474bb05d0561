"""Finding the bar lines of a song, beside restyling it and beside reading it unchecked."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.corpus import corpus_folder
from benchmarks.timing import Comparison, cpu_seconds
from livestyle.engine.setup import Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.files.convert import convert_song
from livestyle.files.formats.midi import Score, parse_midi
from livestyle.files.song.barlines import tempo_map, written_meters
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.placing import place_bar_lines
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.files.song.song import Reading, find_tune
from livestyle.music.timeline import BarLines


def placing_seconds(score: Score, repeats: int = 3) -> float:
    instruments, own = find_instruments(score), BarLines(tempo_map(score), written_meters(score))
    return cpu_seconds(partial(place_bar_lines, score, instruments, instruments[0], own, False), repeats)


def played(score: Score, stretch: float, delay: int = 0, passes: int = 1) -> Score:
    """With every event later than its grid says, and the whole played so many times."""
    length = max(pulse for track in score.tracks for pulse, _ in track)
    tracks = [
        [
            (round((pulse + n * length) * stretch) + delay * (m[0] < 0xF0), m)
            for n in range(passes)
            for pulse, m in track
        ]
        for track in score.tracks
    ]
    return replace(score, tracks=[sorted(track, key=lambda event: event[0]) for track in tracks])


def compare() -> Iterator[Comparison]:
    songs = find_scores([corpus_folder("dev", "").parents[1] / "songs" / "dev" / "pop"])
    scores = (parse_midi(path.read_bytes()) for path in songs)
    song = next(
        s for s in scores if 230 < find_tune(s, Reading(pickup=0)).time_ns(s.tracks[-1][-1][0]) / 1e9 < 250
    )
    restyle = partial(convert_song, find_tune(song), load_preset("jig"), load_general(), Setup())
    restyling, free = cpu_seconds(restyle), placing_seconds(played(song, 1.07))
    yield Comparison("check a right four-minute song", placing_seconds(song), "restyling it", restyling)
    yield Comparison("move its offset grid", placing_seconds(played(song, 1, 190)), "restyling it", restyling)
    yield Comparison("track it with no click", free, "restyling it", restyling)
    longer = placing_seconds(played(song, 1.07, passes=16), 1)
    yield Comparison("track 16 times as much", longer, "16 times the song", 16 * free)

    tunes = find_scores([corpus_folder("dev", "")])[::5]
    checked, unchecked = (
        cpu_seconds(lambda pickup=pickup: [read_melodies(path, Reading(pickup=pickup)) for path in tunes], 1)
        for pickup in (None, 0)
    )
    yield Comparison(f"read {len(tunes)} right tunes", checked, "with --pickup 0", unchecked)
