"""Cuts songs into examples of one length, each with the right key and chord for every beat."""

import math
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.songs import Song, read_songs
from livestyle.harmony.tables import CHORDS
from livestyle.harmony.tracker import Beat, Sound, bar_beats
from livestyle.kernels.harmony import features
from livestyle.music.chords import Chord
from livestyle.music.key import SCALES, Key
from scripts.fit_harmony import arranging

BEATS = 96
# The share of examples that change key or song on the way. A bare melody needs a steadier key.
SPLICED_SHARE, BARE_SPLICED_SHARE = 0.6, 0.1
MODULATIONS = (*range(1, 12), 1, 2, 5, 5, 7, 7)  # in semitones, with the commonest more than once
PARTLY_HEARD_SHARE = 0.12  # of beats

# A label is a row of one of these tables, which says what answers are right. The last row allows any.
# Keys: the 36 keys, then the 12 signatures. Chords: the 132 chords, then the same by their triads alone.
_SIGNATURES = np.array([(state + 3 * (state // 12 == 1)) % 12 for state in range(36)])
_TRIADS = np.array([CHORDS.index(chord.triad) for chord in CHORDS])
RIGHT_KEYS = np.vstack([np.eye(36), np.arange(12)[:, None] == _SIGNATURES, np.ones(36)])
RIGHT_SIGNATURES = np.vstack([_SIGNATURES[:, None] == _SIGNATURES, RIGHT_KEYS[36:]])
RIGHT_CHORDS = np.vstack([np.eye(132), _TRIADS[:, None] == _TRIADS, np.ones(132)])
RIGHT_TRIADS = np.vstack([RIGHT_CHORDS[132:264], RIGHT_CHORDS[132:]])
_CHORD_NUMBERS = {chord: number for number, chord in enumerate(CHORDS)}


class Examples(NamedTuple):
    """Each array starts with [example, beat]."""

    planes: NDArray[np.float16]
    context: NDArray[np.float32]
    keys: NDArray[np.int64]
    chords: NDArray[np.int64]


class Source(NamedTuple):
    songs: list[Song]
    share: float  # of the examples with an accompaniment
    bare_share: float  # of those without
    rearranged: float  # the chance that an accompaniment is made up


def read_sources(songs: Path, melodies: Path, random: Random) -> list[Source]:
    """Only styles whose licences allow a model of them to be shipped are read."""

    def read(folder: Path, *styles: str) -> list[Song]:
        return [song for style in styles for song in read_songs(folder, "train", style)]

    dances = [song for song in read(melodies, "reel", "jig", "hornpipe") if song.key]
    dances += [arranging.in_minor(song, song.key) for song in dances[::6] if not song.key.minor]
    dances += [arranging.slowed(song) for song in dances[::2]]
    scores = [
        song._replace(key=key) for song in read(songs, "chorale", "lied") if (key := _closing_key(song))
    ]
    dances, scores = (
        [song._replace(changes=arranging.harmonised(song, song.key)) for song in group]
        for group in (dances, scores)
    )
    return [
        Source(read(songs, "pop"), 0.4, 0.25, 0.3),
        Source(dances, 0.2, 0.38, 1),
        Source(scores, 0.1, 0.14, 0.4),
        Source(read(songs, "jazz"), 0.08, 0.14, 0.8),
        Source(read(songs, "blues"), 0.04, 0.05, 0.8),
        Source([arranging.made_up_blues(random) for _ in range(300)], 0.05, 0.04, 1),
        Source([arranging.made_up_changes(random) for _ in range(300)], 0.13, 0, 1),
    ]


def _closing_key(song: Song) -> Key | None:
    """Return the key on a score's last bass note, if that key has nearly all of the score's notes."""
    last_tick = song.sounds[-1].onset_ticks
    tonic = min(sound.pitch for sound in song.sounds if sound.end_ticks >= last_tick + 0.5) % 12
    counts = Counter((sound.pitch - tonic) % 12 for sound in song.sounds)
    minor = counts[3] > counts[4]
    scale = (*SCALES["minor"], 11) if minor else SCALES["major"]
    return Key(tonic, minor) if sum(counts[degree] for degree in scale) > 0.9 * counts.total() else None


def make_examples(sources: list[Source], count: int, bare: bool, random: Random) -> Examples:
    """Return examples of melodies alone, or else of songs with their accompaniment."""
    rows = [_example(sources, bare, random) for _ in range(count)]
    return Examples(*map(np.stack, zip(*rows, strict=True)))


def _example(sources: list[Source], bare: bool, random: Random) -> tuple[NDArray, ...]:
    shares = [source.bare_share if bare else source.share for source in sources]
    beats, sounds, keys, chords = [], [], [], []
    song, rise = None, random.randrange(12)
    while len(beats) < BEATS:
        if song is None or random.random() < 0.35:
            [source] = random.choices(sources, shares)
            song, rearranged = random.choice(source.songs), random.random() < source.rearranged
            with_melody = bare or random.random() < 0.9
        wanted_beats = BEATS - len(beats)
        if not beats and random.random() < (BARE_SPLICED_SHARE if bare else SPLICED_SHARE):
            wanted_beats = random.randrange(16, 72)
        part, bars = _excerpt(song, math.ceil(wanted_beats / len(bar_beats(song.meter, 0))), random)
        part = part.bare() if bare else arranging.arranged(part, random) if rearranged else part
        origin, rise = beats[-1].end_tick if beats else 0, (rise + random.choice(MODULATIONS) + 5) % 12 - 5
        bar_ticks = song.meter.bar_ticks
        own = [beat for bar in range(bars) for beat in bar_beats(song.meter, origin + bar * bar_ticks)]
        # A score's chords were found by a rule that is too crude to teach its own accompaniment, and a riff
        # that was made up without regard to its chords implies none.
        untaught = ("made-up blues",) if bare else () if rearranged else ("chorale", "lied")
        for beat in own:
            chord = None if song.style in untaught else part.chord_at(beat.start_tick - origin + 3)
            chords.append(_chord_label(chord, rise, bare))
        keys += [_key_label(song, rise, bare)] * len(own)
        beats += own
        sounds += [
            Sound(origin + onset, origin + end, pitch + rise, melody)
            for onset, end, pitch, melody in part.sounds
            if with_melody or not melody
        ]
    planes, context = features(beats[:BEATS], sorted(sounds), _heard_ticks(beats, sounds, random))
    return planes.astype(np.float16), context, np.array(keys[:BEATS]), np.array(chords[:BEATS])


def _heard_ticks(beats: list[Beat], sounds: list[Sound], random: Random) -> list[float]:
    """Return how far each beat is heard: most of them whole, and some only as far as one of their notes."""
    strikes = {
        sound.onset_ticks // 12 * 12: sound.onset_ticks for sound in random.sample(sounds, len(sounds))
    }
    return [
        random.choice((strikes.get(start, start), start + 1)) + 0.1
        if random.random() < PARTLY_HEARD_SHARE
        else math.inf
        for start, *_ in beats
    ]


def _chord_label(chord: Chord | None, rise: int, bare: bool) -> int:
    return _CHORD_NUMBERS[chord._replace(root=(chord.root + rise) % 12)] + 132 * bare if chord else -1


def _excerpt(song: Song, bars: int, random: Random) -> tuple[Song, int]:
    """Return up to so many bars, moved to tick 0, and how many there are. Many start where the song does."""
    bar_ticks = song.meter.bar_ticks
    first_bar = int(next(sound.onset_ticks for sound in song.sounds if sound.melody) // bar_ticks)
    end_bar = int(song.sounds[-1].onset_ticks // bar_ticks) + 1
    bars = min(bars, end_bar - first_bar)
    start = bar_ticks * (first_bar if random.random() < 0.5 else random.randint(first_bar, end_bar - bars))
    end = start + bars * bar_ticks
    sounds = [
        Sound(onset - start, min(until, end) - start, pitch, melody)
        for onset, until, pitch, melody in song.sounds
        if start - 1 <= onset < end - 1
    ]
    changes = [(tick - start, chord) for tick, chord in song.changes if start < tick < end]
    return song._replace(sounds=sounds, changes=[(0, song.chord_at(start)), *changes]), bars


def _key_label(song: Song, rise: int, bare: bool) -> int:
    if song.key is None:
        return -1
    tonic, minor = song.key
    if song.style == "pop":
        # These keys were found by a program that often confuses a key with its relative. So the mode is
        # taken from the chords, and left open where they do not settle it.
        signature = (tonic + 3 * minor) % 12
        counts = Counter(chord.triad for _, chord in song.changes if chord)
        majors, minors = counts[Chord(signature)], counts[Chord((signature + 9) % 12, "m")]
        if not (minors > 1.4 * majors or majors > minors):
            return 36 + (signature + rise) % 12
        minor = minors > majors
        tonic = signature + 9 * minor
    elif song.style == "blues" and song.commonest_root() != tonic:
        return -1  # a few are labelled with the horn's written key, or are no blues
    elif song.style == "made-up blues" and bare:
        minor = all(sound.pitch % 12 != 4 for sound in song.sounds)
    return 12 * (1 if minor else 2 if "blues" in song.style else 0) + (tonic + rise) % 12
