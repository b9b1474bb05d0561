"""How well the harmony tracker hears the chords and keys of the dev songs, called as the engine calls it.

LIVESTYLE_SONGS=FOLDER python -m benchmarks.quality.harmony

benchmarks/songs.py describes the folder.
"""

import math
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.songs import Song, read_songs
from livestyle.harmony.forecast import forecast
from livestyle.harmony.tracker import (
    REMEMBERED_BEATS,
    Beat,
    Harmony,
    HarmonyState,
    Sound,
    beat_index,
    hear,
    song_beats,
)
from livestyle.music.chords import Chord

STYLES = ("pop", "band", "jazz", "blues", "reel", "jig", "hornpipe")
STRUCK_TICKS = 0.2  # about 8 ms


def beat_sounds(song: Song, beats: list[Beat]) -> list[set[Sound]]:
    """Return the sounds of each beat."""
    found: list[set[Sound]] = [set() for _ in beats]
    for sound in song.sounds:
        first, last = beat_index(sound.onset_ticks, song.meter), beat_index(sound.end_ticks, song.meter)
        for index in range(first, min(len(beats), last + 1)):
            found[index].add(sound)
    return found


def followed(song: Song, ahead_beats: int, costs: Counter | None = None) -> Iterator[tuple[Beat, Harmony]]:
    """Settle each beat with so many more in view. With -1, answer when the beat's chord is just struck."""
    beats = song_beats(song.sounds, song.meter)
    sounds, state = beat_sounds(song, beats), HarmonyState()
    step = max(1, ahead_beats)
    for first in range(0, len(beats), step):
        view = slice(first, first + step + max(0, ahead_beats))
        in_view, start_tick = set().union(*sounds[view]), beats[first].start_tick
        began = time.process_time()
        heard, after = hear(
            state, beats[view], in_view, beats[view][-1].end_tick, min(step, len(beats[view]))
        )
        if costs is not None:
            costs.update(seconds=time.process_time() - began, calls=1)
        if ahead_beats < 0:
            struck = [s.onset_ticks for s in in_view if not s.melody and 0 <= s.onset_ticks - start_tick < 1]
            heard = hear(state, beats[view], in_view, max(struck, default=start_tick) + STRUCK_TICKS, 0)[0]
        yield from zip(beats[view][:step], heard, strict=False)
        state = after


def tally(song: Song, heard: list[tuple[Beat, Harmony]]) -> Counter:
    counts: Counter = Counter()
    for beat, (backing, tonality) in heard:
        if label := song.chord_at(beat.start_tick + 3):
            counts["labelled"] += 1
            if chord := backing.chord:
                counts["named"] += 1
                counts["root"] += chord.root == label.root
                counts["triad"] += chord.triad == label.triad
                counts["chord"] += chord == label
        if song.key and tonality and beat.number == 0:
            counts["bars"] += 1
            counts["signature"] += tonality.key.signature == song.key.signature
            counts["tonic"] += tonality.key.tonic == song.key.tonic
    for (beat, before), (later, after) in pairwise(heard):
        counts["changes"] += before.backing.chord != after.backing.chord
        counts["true changes"] += song.chord_at(beat.start_tick + 3) != song.chord_at(later.start_tick + 3)
        if song.key and before.tonality and after.tonality:
            counts["key changes"] += before.tonality.key != after.tonality.key
    return counts


def report(title: str, songs: dict[str, list[Song]], ahead_beats: int, costs: Counter | None = None) -> None:
    print(
        f"\n{title}\n{'':9} songs  named  root  triad  chord  changes  signature  tonic  key changes/100 bars"
    )
    for style, group in songs.items():
        n = sum((tally(song, list(followed(song, ahead_beats, costs))) for song in group), Counter())
        chords = " ".join(f"{n[name] / max(1, n['named']):6.1%}" for name in ("root", "triad", "chord"))
        keys = ""
        if bars := n["bars"]:
            keys = (
                f"{n['signature'] / bars:10.1%} {n['tonic'] / bars:6.1%} {100 * n['key changes'] / bars:6.1f}"
            )
        changes = n["changes"] / n["true changes"]
        print(f"{style:9} {len(group):5} {n['named'] / n['labelled']:6.1%} {chords} {changes:7.2f} {keys}")


def report_forecasts(songs: dict[str, list[Song]]) -> None:
    print(f"\nThe next bar's triads, foretold at each bar line\n{'':9} forecast  if the chord stayed")
    for style, group in songs.items():
        n: Counter = Counter()
        for song in group:
            heard = list(followed(song, 0))
            bar_beats, harmonies = heard[0][0].bar_beats, [harmony for _, harmony in heard]
            for line in range(bar_beats, len(heard), bar_beats):
                past = harmonies[max(0, line - REMEMBERED_BEATS) : line]
                for (beat, _), guess in zip(
                    heard[line:], forecast(HarmonyState(), bar_beats, bar_beats, past), strict=False
                ):
                    if (label := song.chord_at(beat.start_tick + 3)) and (last := past[-1].backing.chord):
                        n["beats"] += 1
                        n["forecast"] += guess is not None and guess.triad == label.triad
                        n["stayed"] += last.triad == label.triad
        print(f"{style:9} {n['forecast'] / n['beats']:8.0%} {n['stayed'] / n['beats']:20.0%}")


def report_templates(songs: dict[str, list[Song]]) -> None:
    """The usual simple method, to compare with: the triad that covers most of each beat's accompaniment."""
    print("\nTriads by matching templates")
    triads = [Chord(root, quality) for quality in ("", "m", "dim") for root in range(12)]
    templates = np.array([[pc in triad.pitch_classes for pc in range(12)] for triad in triads], float)
    for style, group in songs.items():
        right = []
        for song in group:
            beats, guess = song_beats(song.sounds, song.meter), None
            for beat, sounds in zip(beats, beat_sounds(song, beats), strict=True):
                ticks = np.zeros(12)
                for onset, end, pitch, melody in sounds:
                    ticks[pitch % 12] += (not melody) * (
                        min(end, beat.end_tick) - max(onset, beat.start_tick)
                    )
                guess = triads[(templates @ ticks).argmax()] if ticks.any() else guess
                if label := song.chord_at(beat.start_tick + 3):
                    right.append(guess == label.triad)
        print(f"{style:9} {np.mean(right):6.1%}")


def report_modulations(songs: list[Song]) -> None:
    """Move each song's bars 17 to 28 into another key, and count the bars until its signature is named."""
    print("\nModulations followed\nsemitones  within 2 bars  within 4")
    for rise in (1, 2, 3, 5, 7):
        waits = []
        for song in (song for song in songs if song.key):
            bar_ticks, signature = song.meter.bar_ticks, (song.key.signature + rise) % 12
            sounds = [
                sound._replace(pitch=sound.pitch + rise * (sound.onset_ticks > 16 * bar_ticks - 1))
                for sound in song.sounds
                if sound.onset_ticks < 28 * bar_ticks
            ]
            ticks = [
                beat.start_tick - 16 * bar_ticks
                for beat, harmony in followed(song._replace(sounds=sounds), 2)
                if beat.start_tick >= 16 * bar_ticks and harmony.tonality.key.signature == signature
            ]
            if sounds[-1].onset_ticks > 20 * bar_ticks:
                waits.append(min(ticks, default=math.inf) / bar_ticks)
        early, late = (sum(wait <= bars for wait in waits) / len(waits) for bars in (2, 4))
        print(f"{rise:9} {early:14.0%} {late:9.0%}")


def main() -> None:
    if "LIVESTYLE_SONGS" not in os.environ:
        sys.exit("Set LIVESTYLE_SONGS to a folder of songs with an index.csv.")
    songs = {style: read_songs(Path(os.environ["LIVESTYLE_SONGS"]), "dev", style) for style in STYLES}
    costs: Counter = Counter()
    report("Two beats settled, with two more in view", songs, 2, costs)
    report("Just after the beat's chord is struck", songs, -1)
    report("The melody alone", {style: [song.bare() for song in group] for style, group in songs.items()}, 2)
    blues = [song for song in songs["blues"] if song.key and song.commonest_root() == song.key.tonic]
    report("The blues whose commonest chord is on their stated tonic", {"blues": blues}, 2)
    report_templates(songs)
    report_modulations([*songs["pop"], *songs["reel"], *songs["jig"]])
    report_forecasts(songs)
    print(f"\nA call with four beats takes {1e6 * costs['seconds'] / costs['calls']:.0f} µs of CPU time.")


if __name__ == "__main__":
    main()
