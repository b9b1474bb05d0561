"""Makes up accompaniments, so that the tracker learns more ways of playing a chord than the songs have."""

from itertools import pairwise
from random import Random

import numpy as np

from benchmarks.songs import Changes, Song
from livestyle.harmony.tracker import Sound
from livestyle.music.chords import QUALITIES, Chord
from livestyle.music.key import SCALES, Key
from livestyle.music.meter import BEAT_TICKS, Meter

PATTERNS = ("held", "held", "struck", "stabs", "oom-pah", "alberti", "arpeggio", "walking")

# The chords that a simple harmoniser would use, as (degree, quality, how unwilling it is).
_USUAL = {
    False: ((0, "", 0.0), (7, "", 0.05), (5, "", 0.15), (2, "m", 0.3), (9, "m", 0.3), (4, "m", 0.5),
            (2, "", 0.55), (10, "", 0.5), (4, "", 0.6)),
    True: ((0, "m", 0.0), (7, "", 0.1), (5, "m", 0.2), (10, "", 0.2), (3, "", 0.2), (8, "", 0.3),
           (7, "m", 0.4), (5, "", 0.5)),
}  # fmt: skip


def harmonised(song: Song, key: Key) -> Changes:
    """Return the usual chords of the key that cover the most of the notes with the fewest changes."""
    bar_ticks = song.meter.bar_ticks
    step_ticks = bar_ticks if bar_ticks % (2 * BEAT_TICKS) else bar_ticks // 2
    chords = [Chord((key.tonic + degree) % 12, quality) for degree, quality, _ in _USUAL[key.minor]]
    weights = np.zeros((int(song.sounds[-1].onset_ticks // step_ticks) + 1, 12))
    for onset, end, pitch, _ in song.sounds:
        step = int(onset // step_ticks)
        weights[step, pitch % 12] += min(end - onset, step_ticks) + 4 * (onset % BEAT_TICKS == 0)
    weights /= weights.sum(axis=1, keepdims=True) + 1
    members = np.array([[pc in chord.pitch_classes for pc in range(12)] for chord in chords])
    fits = 1.5 * weights @ members.T - 0.7 * np.array([price for *_, price in _USUAL[key.minor]])
    totals, origins = np.zeros(len(chords)), []
    for step, fit in enumerate(fits):
        changed = totals.max() - (0.3 if step * step_ticks % bar_ticks else 0.05)
        origins.append(np.where(totals >= changed, np.arange(len(chords)), totals.argmax()))
        totals = np.maximum(totals, changed) + fit
    path = [int(totals.argmax())]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])
    path.reverse()
    return [(i * step_ticks, chords[c]) for i, c in enumerate(path) if i == 0 or c != path[i - 1]]


def in_minor(song: Song, key: Key) -> Song:
    """Return a major tune in the harmonic minor, of which the corpus has few."""
    sounds = [s._replace(pitch=s.pitch - ((s.pitch - key.tonic) % 12 in (4, 9))) for s in song.sounds]
    return song._replace(sounds=sounds, key=Key(key.tonic, True))


def slowed(song: Song) -> Song:
    """Return a dance tune at half its speed, so that it moves like a song."""
    return song._replace(sounds=[Sound(2 * on, 2 * end, *rest) for on, end, *rest in song.sounds])


def made_up_blues(random: Random) -> Song:
    """Return four choruses in C: riffs on the minor pentatonic or the blues scale, over sevenths."""
    roots = [
        0,
        random.choice((0, 5)),
        0,
        0,
        5,
        5,
        0,
        0,
        7,
        random.choice((5, 5, 7)),
        0,
        random.choice((0, 7)),
    ]
    quality = random.choice(("7", "7", "7", ""))
    degrees = random.choice((SCALES["minor pentatonic"], SCALES["blues"], (0, 3, 4, 5, 7, 9, 10)))
    ladder = [octave + degree for octave in (60, 72) for degree in degrees]
    sounds, late_ticks = [], random.choice((6, 8))
    for phrase_tick in range(0, 48 * 48, 96):
        rung, ticks = len(degrees), [t + late for t in range(0, 60, 12) for late in (0, late_ticks)]
        onsets = [0, *(tick for tick in ticks[1:] if random.random() < 0.7), 60, 84]
        for onset, end in pairwise(onsets):
            pitch = 72 if onset == 60 and random.random() < 0.6 else ladder[rung]
            sounds.append(Sound(phrase_tick + onset, phrase_tick + end, pitch, True))
            rung = min(len(ladder) - 1, max(0, rung + random.choice((-2, -1, -1, 1, 1, 2))))
    changes: Changes = [(48 * bar, Chord(root, quality)) for bar, root in enumerate(4 * roots)]
    return Song("made-up blues", Meter(), sounds, changes, Key(0))


def made_up_changes(random: Random) -> Song:
    """Return chords that belong to no key, so that what is played counts for more than what is expected."""
    changes: Changes = []
    sounds, tick = [], 0
    while tick < 48 * 48:
        chord = Chord(random.randrange(12), random.choice([*QUALITIES, "", "", "m", "7"]))
        length = random.choice((12, 24, 24, 48, 48)) if tick % 24 == 0 else 12
        changes.append((tick, chord))
        for onset in range(tick, tick + length, 12):
            pitch = 72 + random.choice(chord.pitch_classes) + random.choice((0, 0, 0, 2, -1))
            sounds.append(Sound(onset, onset + 11, pitch, True))
        tick += length
    return Song("made-up changes", Meter(), sounds, changes, None)


def arranged(song: Song, random: Random) -> Song:
    """Return the song's melody over its chords, played in one pattern and voicing chosen at random."""
    pattern, bar_ticks = random.choice(PATTERNS), song.meter.bar_ticks
    floor, rooted, with_bass = random.randrange(43, 56), random.random() < 0.5, random.random() < 0.5
    shell, seventh_share = random.random() < 0.3, random.choice((0, 0, 0.2, 0.6))
    slop_ticks, legato = random.choice((0, 0, 0.5, 1)), random.uniform(0.7, 1.03)
    sounds, changes = list(song.bare().sounds), []
    last_tick = max((sound.end_ticks for sound in sounds), default=0)
    for (start, chord), (end, _) in pairwise([*song.changes, (last_tick, None)]):
        if chord and song.key and chord.quality in ("", "m") and random.random() < seventh_share:
            is_flat = (chord.root + 10) % 12 in song.key.pitch_classes
            chord = chord._replace(quality="m7" if chord.quality else "7" if is_flat else "maj7")
        changes.append((start, chord))
        if chord is None:
            continue
        classes = [pc for i, pc in enumerate(chord.pitch_classes) if i != 2 or not _is_shell(chord, shell)]
        root = floor + (chord.root - floor) % 12
        # A chord whose inversion is another chord needs its root at the bottom.
        lowest = root if rooted or chord.quality not in ("", "m", "7", "maj7") else floor
        voicing = sorted(lowest + (pc - lowest) % 12 for pc in classes)
        for tick in range(int(start), int(end), BEAT_TICKS):
            beat = (tick - max(int(start), tick - tick % bar_ticks)) // BEAT_TICKS
            left_ticks = min(end, tick - tick % bar_ticks + bar_ticks) - tick
            for offset, length, pitches in _beat(
                pattern, beat, left_ticks, voicing, root - 12, with_bass, random
            ):
                for pitch in pitches:
                    onset = tick + offset + random.uniform(-slop_ticks, slop_ticks)
                    sounds.append(Sound(onset, onset + max(1, length) * legato, pitch, False))
    return song._replace(sounds=sorted(sounds), changes=changes)


def _is_shell(chord: Chord, shell: bool) -> bool:
    return shell and chord.quality in ("7", "m7", "maj7")


def _beat(
    pattern: str, beat: int, left_ticks: float, voicing: list[int], bass: int, with_bass: bool, random: Random
) -> list[tuple[float, float, list[int]]]:
    """Return one beat of a pattern as (ticks into the beat, length in ticks, pitches)."""
    under = [(0, left_ticks, [bass])] if with_bass and beat == 0 else []
    match pattern:
        case "held":
            return [*under, (0, left_ticks, voicing)] if beat == 0 else []
        case "struck":
            return [*under, (0, 12, voicing)]
        case "stabs":
            return [*under, (0, 5, voicing)] if beat == 0 else [(6, 4, voicing)] * (random.random() < 0.4)
        case "oom-pah" if with_bass:
            return [(0, 6, [bass - 5 * (beat % 2)]), (6, 5, voicing)]
        case "oom-pah":
            return [(0, 10, voicing if beat % 2 else [bass - 5 * (beat % 4 == 2)])]
        case "alberti":
            order = [voicing[0], voicing[-1], voicing[1], voicing[-2 if len(voicing) > 3 else -1]]
            return [*under, *((6 * i, 6, [order[(2 * beat + i) % 4]]) for i in range(2))]
        case "arpeggio":
            order = [bass, *voicing[1:], voicing[0] + 12]
            return [(6 * i, left_ticks - 6 * i, [order[(2 * beat + i) % len(order)]]) for i in range(2)]
    step = bass if beat == 0 else random.choice([*voicing, *voicing, bass + 14, bass + 21]) - 12
    return [(0, 12, [step]), *([(0, min(24, left_ticks), voicing)] if beat % 2 == 0 else [])]
