import math
from itertools import groupby
from random import Random

import pytest

from livestyle.harmony.tables import CHORDS
from livestyle.harmony.tracker import (
    Beat,
    HarmonyState,
    Sound,
    bar_beats,
    hear,
    hear_song,
    melody_keys,
    melody_sounds,
    song_beats,
)
from livestyle.music.chords import Backing, Chord
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.tunes import HYMN, TUNES

COMMON = Meter()


def blocks(names, start_tick=0):
    """A bar of each chord, in root position."""
    chords = list(map(Chord.parse, names.split()))
    return [
        Sound(
            start_tick + 48 * bar, start_tick + 48 * bar + 46, 48 + chord.root + (pc - chord.root) % 12, False
        )
        for bar, chord in enumerate(chords)
        for pc in chord.pitch_classes
    ]


def line(pitches, ticks=12):
    return [Sound(ticks * n, ticks * n + ticks - 1, pitch, True) for n, pitch in enumerate(pitches)]


def whole(tune):
    backing = [Sound(n.onset_ticks, n.end_ticks, n.pitch, False) for n in tune.accompaniment()]
    return melody_sounds(tune.melody) + backing


def moved(sounds, ticks=0, semitones=0):
    return [Sound(on + ticks, end + ticks, pitch + semitones, melody) for on, end, pitch, melody in sounds]


def followed(sounds, meter=COMMON, locked=None, ahead=2):
    """As the engine calls it: two beats are settled with two more in view."""
    beats, state, found = song_beats(sounds, meter), HarmonyState(), []
    for first in range(0, len(beats), 2):
        view = beats[first : first + 2 + ahead]
        sounding = [sound for sound in sounds if sound.end_ticks > view[0].start_tick]
        heard, state = hear(state, view, sounding, view[-1].end_tick, len(view[:2]), locked)
        found += heard[:2]
    return found


def names(heard):
    return " ".join(str(chord) for chord, _ in groupby(harmony.backing.chord for harmony in heard))


def keys(heard):
    return {str(harmony.tonality.key) for harmony in heard}


@pytest.mark.parametrize("name", TUNES)
def test_the_chords_and_key_of_a_tune_are_heard_without_flicker(name):
    tune = TUNES[name]
    heard = followed(whole(tune), tune.melody.meter)
    assert names(heard) == " ".join(str(c) for c, _ in groupby(c for bar in tune.chords for c in bar))
    assert keys(heard[8:]) == {str(tune.key)}


@pytest.mark.parametrize("name", TUNES)
def test_the_key_of_a_bare_melody_is_heard(name):
    tune = TUNES[name]
    assert keys(followed(melody_sounds(tune.melody), tune.melody.meter)[12:]) == {str(tune.key)}
    assert set(melody_keys(tune.melody)[4:]) == {tune.key}


@pytest.mark.parametrize("locked", [None, Key(6, True)])
def test_any_chord_is_heard_as_soon_as_it_is_struck_whatever_the_key(locked):
    before = blocks("C F G C")
    state = hear(HarmonyState(), song_beats(before, COMMON), before, 192, 16, locked)[1]
    exact = 0
    for chord in CHORDS:
        held = [sound._replace(end_ticks=math.inf) for sound in blocks(str(chord), 192)]
        [heard], _ = hear(state, bar_beats(COMMON, 192)[:1], held, 192.1, 0, locked)
        assert heard.backing.pitch_class_bits == chord.pitch_class_bits
        assert heard.backing.chord in (chord, chord.triad)
        exact += heard.backing.chord == chord
    assert exact >= len(CHORDS) - 3  # a seventh that was in the last chord may be taken for a leftover


def test_a_chord_struck_between_beats_is_heard_at_once():
    before = [sound._replace(end_ticks=41.5) for sound in blocks("C")]
    heard, _ = hear(HarmonyState(), bar_beats(COMMON, 0), before + blocks("F", 42), 42.1, 0)
    assert names(heard) == "C F"


def test_broken_chords_and_inversions_are_named_by_their_roots():
    figures = [(48, 55, 52, 55), (47, 55, 50, 55), (48, 57, 52, 57), (48, 57, 53, 57), (48, 55, 52, 55)]
    sounds = [sound._replace(melody=False) for sound in line([p for f in figures for p in 2 * f], 6)]
    assert names(followed(sounds)) == "C G Am F C"


@pytest.mark.parametrize(("semitones", "bars"), [(1, 1), (2, 2), (3, 2), (5, 2), (7, 5), (8, 1)])
def test_a_modulation_is_followed_within_a_few_bars(semitones, bars):
    """The dominant takes longest, since a key often borrows that key's chords."""
    verse = [
        *blocks("C G7 C F G7 C F C"),
        *line([76, 72, 74, 71, 72, 76, 77, 69, 71, 74, 76, 79, 77, 69, 67, 72], 24),
    ]
    heard = followed(verse + moved(verse, 384, semitones))
    assert keys(heard[:30]) == {"C major"}
    assert keys(heard[32 + 4 * bars :]) == {str(Key(semitones))}


def test_one_borrowed_chord_is_no_modulation_but_its_notes_are_at_home():
    heard = followed(blocks("C F G C  C E7 Am F  C Fm C G  C"))
    assert keys(heard) == {"C major"}
    assert {7, 8} & heard[21].tonality.home == {8}
    assert {7, 8, 9} & heard[37].tonality.home == {7, 8}
    assert heard[-1].tonality.home == Key(0).pitch_classes


def test_the_players_own_accidental_takes_the_place_of_the_scales_note():
    heard = followed(line([60, 62, 64, 67, 69, 67, 66, 67]), locked=Key(0))
    assert heard[-1].tonality.home == Key(7).pitch_classes


def test_a_blues_is_heard_on_its_own_tonic():
    riff = line([69, 72, 74, 76, 79, 76, 74, 72, 69, 67, 69, 69] * 4)
    heard = followed(blocks("A7 A7 A7 A7 D7 D7 A7 A7 E7 D7 A7 E7") + riff)
    assert keys(heard[4:]) == {"A major"}
    assert all(harmony.tonality.blues and {0, 7} <= harmony.tonality.home for harmony in heard[8:16])
    assert {harmony.tonality.key.tonic for harmony in followed(riff)[12:]} == {9}


@pytest.mark.parametrize("name", TUNES)
def test_after_a_long_silence_a_tune_is_heard_as_if_it_were_the_first(name):
    first, hymn = melody_sounds(TUNES[name].melody), melody_sounds(HYMN.melody)
    assert followed(first + moved(hymn, 48 * 20))[80:] == followed(hymn)


def test_a_tune_that_contradicts_the_last_one_needs_no_silence():
    heard = followed(melody_sounds(TUNES["minor"].melody) + moved(melody_sounds(HYMN.melody), 48 * 16))
    assert keys(heard[64 + 12 :]) == {"D major"}


def test_a_locked_key_is_obeyed_from_the_start_and_what_was_heard_returns_when_it_is_lifted():
    sounds = moved(whole(HYMN), 48)
    beats = song_beats(sounds, COMMON)
    heard, state = hear(HarmonyState(), beats[:-1], sounds, math.inf, len(beats) - 1, Key(5, True))
    assert {(h.tonality.key, h.tonality.certainty) for h in heard} == {(Key(5, True), 1.0)}
    assert keys(hear(state, beats[-1:], sounds, math.inf, 0)[0]) == {"D major"}


def test_a_melody_implies_the_chords_that_it_spells_and_none_where_it_is_unclear():
    spelt = [60, 64, 67, 64] * 2 + [65, 69, 72, 69] * 2 + [67, 71, 74, 71] * 2 + [72, 67, 64, 60] * 2
    heard = followed(line(spelt * 2, 6))
    assert [h.backing for h in heard[17::4]] == [Backing(Chord.parse(name)) for name in "CFGC"]
    assert names(followed(line(range(60, 84), 4))) == "None"


def test_silence_has_no_chord_and_keeps_the_key():
    assert hear(HarmonyState(), bar_beats(COMMON, 0), [], 48, 4)[0] == [(Backing(), None)] * 4
    heard = followed(blocks("C F G C") + blocks("C", 48 * 6))
    assert heard[22].backing == Backing()
    assert heard[22].tonality.key == Key(0)


def test_nothing_depends_on_the_future_on_order_or_on_how_the_beats_are_cut():
    random, sounds = Random(0), whole(HYMN)
    beats = song_beats(sounds, COMMON)
    for now in (random.uniform(100, 700) for _ in range(10)):
        view = beats[: int(now // 12) + 1]
        known = [
            s._replace(end_ticks=math.inf) if s.end_ticks > now else s for s in sounds if s.onset_ticks <= now
        ]
        random.shuffle(known)
        at_once = hear(HarmonyState(), view, sounds, now, len(view))
        assert hear(HarmonyState(), view, known, now, len(view)) == at_once
        state = HarmonyState()
        for beat in view:
            own = [sound for sound in sounds if sound.end_ticks > beat.start_tick]
            [last], state = hear(state, [beat], own, min(now, beat.end_tick), 1)
        assert last == at_once[0][-1]


def test_a_transposed_song_has_transposed_chords():
    plain, raised = (hear_song(moved(whole(HYMN), semitones=rise), COMMON) for rise in (0, 3))
    assert [(h.backing.chord.root + 3) % 12 for h in plain] == [h.backing.chord.root for h in raised]
    assert keys(raised) == {"F major"}


def test_a_long_song_is_heard_to_its_end():
    heard = hear_song(blocks("C Am F G " * 70), COMMON)
    assert [str(harmony.backing.chord) for harmony in heard[::4]] == ["C", "Am", "F", "G"] * 70


def test_an_odd_meter_ends_in_a_short_beat():
    assert bar_beats(Meter(7, 8), 42)[-1] == Beat(78, 84, 3, 4)


@pytest.mark.parametrize(
    ("beat", "sound", "settle"),
    [
        (Beat(0, 0, 0, 4), Sound(0, 1, 60, True), 0),
        (Beat(0, 12, 0, 4), Sound(0, 1, -1, True), 0),
        (Beat(0, 12, 0, 4), Sound(math.nan, 1, 60, True), 0),
        (Beat(0, 12, 0, 4), Sound(0, 1, 60, True), 2),
    ],
)
def test_impossible_arguments_are_refused(beat, sound, settle):
    with pytest.raises(ValueError):
        hear(HarmonyState(), [beat], [sound], 12, settle)
