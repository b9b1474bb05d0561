"""The accompaniment follows the melody's feel and mode, and expression and words stay with their notes."""

import pytest
from support.songs import Row, converted, messages_of, notes_of, rows, song, track
from support.stage import Stage, note, tune

from livestyle.engine.events import BarClosed
from livestyle.engine.time.delay import NONE
from livestyle.files.formats.midi import LYRIC
from livestyle.music.key import Key

MELODY = rows([76, 74, 72, 76, 74, 71, 74, 79, 76, 72, 69, 72, 74, 71, 72], [1] * 14 + [2])
CHORDS = [(48, 52, 55), (43, 47, 50), (45, 48, 52), (43, 47, 50)]
EIGHTHS = rows([chord for chord in CHORDS for _ in range(8)], 0.5)


def places(notes):
    return sorted({round(row.onset % 1 * 12, 1) for row in notes})


@pytest.mark.parametrize("name", ["jig", "jazz"])
def test_chords_drums_and_pedal_lilt_together(name):
    drums = [Row(at / 2, 0.1, 42) for at in range(32)]
    pedal = [(at + 0.5, (0xB1, 64, 127 * (at % 2 == 0))) for at in range(16)]
    result = converted(song(track(MELODY), track(EIGHTHS, 1, others=pedal), track(drums, 9)), name)
    chords = notes_of(result, 1)
    assert places(chords) == places(notes_of(result, 2)) == [0, 8]
    assert [row.pitch for row in chords] == [row.pitch for row in sorted(EIGHTHS)]
    assert {round(row.end % 1 * 12, 1) for row in chords} == {0, 8}
    assert {round(at % 1 * 12, 1) for at, _ in messages_of(result, 1, (0xB1, 64))} == {8}


def test_keep_leaves_it_to_the_byte_and_drop_leaves_it_out_even_at_amount_0():
    tune = song(track(MELODY), track([*EIGHTHS, Row(0.25, 3, 48)], 1))
    assert converted(tune, "jig", accompaniment="keep").tracks[1] == tune.score.tracks[1]
    dropped = converted(tune, "jig", accompaniment="drop", amount=0)
    assert (notes_of(dropped), notes_of(dropped, 1)) == (MELODY, [])


@pytest.mark.parametrize(("name", "lengths"), [("pop", 0.5), ("jig", 1 / 3)])
def test_what_already_has_the_styles_feel_stays_as_it_is(name, lengths):
    backing = rows([CHORDS[int(n * lengths + 0.01) // 4] for n in range(round(16 / lengths))], lengths)
    tune = song(track(MELODY), track(backing, 1))
    assert notes_of(converted(tune, name), 1) == notes_of(tune.score, 1)


def test_a_dotted_pair_takes_the_lilt_and_the_players_timing_survives():
    backing = [Row(beat + place, 0.1, 48) for beat in range(16) for place in (0.025, 0.75)]
    assert places(notes_of(converted(song(track(MELODY), track(backing, 1)), "jig"), 1)) == [0.3, 8]


def test_a_change_of_mode_moves_the_chords_but_not_the_dominant_or_the_drums():
    drums = [Row(at, 0.1, 40) for at in range(16)]
    result = converted(
        song(track(MELODY), track(rows(CHORDS, 4.0), 1), track(drums, 9)), "classical-minor", key=Key(0)
    )
    assert [row.pitch for row in notes_of(result, 1)] == [48, 51, 55, 43, 47, 50, 44, 48, 51, 43, 47, 50]
    assert {row.pitch for row in notes_of(result, 2)} == {40}
    assert 4 not in {row.pitch % 12 for row in notes_of(result)}


def test_a_layer_on_another_track_follows_the_restyled_line():
    result = converted(
        song(track(MELODY), track([row._replace(pitch=row.pitch - 12) for row in MELODY], 1)), "jig"
    )
    assert [row._replace(pitch=row.pitch + 12) for row in notes_of(result, 1)] == notes_of(result) != MELODY


def test_bar_events_name_the_chords_that_are_played():
    left = [
        m
        for at, chord in enumerate([(50, 53, 57, 60), (43, 47, 50, 53)])
        for p in chord
        for m in note(at, 0.95, p)
    ]
    assert Stage().run(left + tune([77, 74, 74, 71])).of(BarClosed)[0].chords == ("Dm7", "G7")
    assert Stage().run(tune([72, 76, 79, 76])).of(BarClosed)[0].chords == ()


@pytest.mark.parametrize("name", ["jig", "jazz", "pop"])
@pytest.mark.parametrize("controller", [2, 11])
def test_every_note_has_breath_under_it(name, controller):
    played = [row._replace(length=0.6 * row.length) for row in MELODY]
    shape = [(0, 60), (0.1, 100), (0.9, 60), (1, 0)]
    breath = [
        (row.onset + share * row.length, (0xB0, controller, value))
        for row in played
        for share, value in shape
    ]
    result = converted(song(track(played, others=breath)), name)
    values = messages_of(result, 0, (0xB0, controller))
    assert notes_of(result) != played
    for row in notes_of(result):
        assert [data[2] for at, data in values if at <= row.onset + row.length / 2][-1] >= 60


def test_words_move_with_their_notes():
    played = rows([72, 74, 76, 77, 79, 77, 76, 74] * 2, 0.5)
    words = [(row.onset, LYRIC + b"la") for row in played]
    result = converted(song(track(played, others=words)), "jig")
    onsets = {row.onset for row in notes_of(result)}
    sung = [at for at, _ in messages_of(result, 0, LYRIC)]
    assert set(sung) <= onsets
    assert sung == pytest.approx([row.onset for row in played], abs=0.5)


def test_with_no_delay_an_off_beat_key_swings_with_the_chord_that_is_struck_just_after_it():
    line = rows([72, 74, 76, 77, 79, 77, 76, 74, 71, 74, 79, 77, 76, 74, 72, 71] * 2, 0.5)
    result = converted(song(track(line), track(EIGHTHS, 1)), "jazz", delay=NONE)
    assert places(notes_of(result, 1)) == [0, 8]
    assert not {6, 9} & {round(place) for place in places(notes_of(result))}


def test_a_late_swung_note_is_not_taken_for_a_dotted_one_in_a_song_that_swings():
    swung = [Row(beat + place, 0.1, 48) for beat in range(8) for place in (0, 2 / 3)]
    late = [Row(beat + place, 0.1, 48) for beat in range(8, 16) for place in (0, 0.7125)]
    tune = song(track(MELODY), track(swung + late, 1))
    assert notes_of(converted(tune, "jig"), 1) == notes_of(tune.score, 1)
