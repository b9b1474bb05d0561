"""Files as loops, and their way through the engine."""

from pathlib import Path

import pytest
from support.front import waltz

from livestyle.engine.input.routes import Cast, Routes
from livestyle.engine.setup import PartSetup, Setup
from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.song.reading import read_tunes
from livestyle.files.song.song import Reading
from livestyle.ui.page.loop import loop_of


def song(data, name="tune.mid"):
    return read_tunes(Path(name), Reading(pickup=0), data=data).tunes[0]


def attacks(bar, channel=0):
    return [(at, data[1]) for at, data in bar.messages() if data[0] == 0x90 | channel and data[2]]


def test_tracks_keep_their_roles_and_a_pickup_comes_round_in_the_last_bar():
    loop = loop_of(song(waltz()))
    assert (loop.bpm, loop.cast, loop.repeat_bar) == (240, Cast({0}, {1}, {9}, bare=True), 1)
    assert attacks(loop.bars[0]) == [(2, 62)]
    assert attacks(loop.bars[-1]) == [(0, 62), (1, 67), (2, 62)]
    assert (attacks(loop.bars[1], 1), attacks(loop.bars[1], 9)) == ([(0, 88)], [(0, 36)])


def test_another_instrument_can_be_the_melody():
    loop = loop_of(song(waltz()), 0)
    assert "flute" in loop.instruments[loop.melody]
    assert attacks(loop.bars[1]) == [(0, 88)]


def test_each_bar_has_its_own_meter():
    loop = loop_of(song(b"X:1\nM:3/4\nL:1/4\nK:C\nCDE|[M:2/4]FG|[M:3/4]A3|\n", "tune.abc"))
    assert [str(bar.meter) for bar in loop.bars] == ["3/4", "2/4", "3/4"]
    assert attacks(loop.bars[2]) == [(0, 69)]


def test_a_pedal_that_the_file_leaves_down_is_lifted_before_the_next_pass():
    notes = midi.note_events([(60 + n, 80, 480 * n, 480 * n + 400) for n in range(8)])
    loop = loop_of(song(midi.midi_bytes(midi.Score([[(0, b"\xb0\x40\x7f"), *notes]]))))
    assert [*loop.bars[-1].messages()][-1] == (4, b"\xb0\x40\x00")


def test_a_file_too_dense_to_play_in_time_is_refused():
    tracks = [
        midi.note_events([(30 + n, 80, 120 * step, 120 * step + 60) for step in range(16) for n in range(60)])
    ]
    with pytest.raises(LivestyleError, match="400 notes in one second"):
        loop_of(song(midi.midi_bytes(midi.Score(tracks))))


def test_a_song_borrows_only_the_channels_that_it_uses():
    parts = (PartSetup(in_channels=(1, 5), split=70), PartSetup(in_channels=(2, 6)))
    routes = Routes.of_port(Setup(parts=parts, chord_channel=3))
    lent = routes.lent_to(Cast(frozenset([0]), frozenset([1, 2]), part=1))
    assert [lent.part_of(channel, 80) for channel in range(6)] == [1, None, None, None, 0, 1]
    assert lent.chords_only == set()
