import pytest
from support.midi_files import SCALE, line, melody_rows, meta, midi_file, notes, on_grid, saved

from livestyle.errors import LivestyleError
from livestyle.files.song.reading import read_melodies, read_tunes
from livestyle.files.song.song import Reading
from livestyle.music.tunes import HYMN

TUNE = melody_rows(HYMN.melody)
BASS = line([36, 43] * 32)
CHORDS = [(pitch, 4 * bar, 4) for bar in range(16) for pitch in (72, 76, 79)]
DRUMS = line([81, 80, 79, 78] * 32, 0.5)


@pytest.fixture
def band(tmp_path):
    named = meta("track_name", name="Fagott") + notes(BASS, 1)
    return saved(
        tmp_path / "band.mid", midi_file([], notes(DRUMS, 9), notes(CHORDS, 2), notes(TUNE, 3), named)
    )


def test_the_melody_is_found_among_tracks_and_named(band):
    assert on_grid(read_melodies(band)[0]) == on_grid(HYMN.melody)
    assert read_tunes(band).remarks() == ["the melody is taken from track 4, channel 4"]


def test_the_melody_is_found_among_the_channels_of_one_track(tmp_path):
    data = midi_file(notes(DRUMS, 9) + notes(CHORDS) + notes(TUNE, 3) + notes(BASS, 1), kind=0)
    assert on_grid(read_melodies(saved(tmp_path / "a.mid", data))[0]) == on_grid(HYMN.melody)


@pytest.mark.parametrize(
    ("choice", "track"), [("5", 4), ("track 3", 2), ("fag", 4), ("ch2", 4), ("Channel 10", 1), ("3:3", 2)]
)
def test_the_user_can_choose(band, choice, track):
    assert read_tunes(band, Reading(melody=choice)).tunes[0].part.track == track


def test_a_wrong_choice_lists_the_parts(band):
    with pytest.raises(LivestyleError, match=r"no part 'oboe'.*track 5 \"Fagott\", channel 2"):
        read_tunes(band, Reading(melody="oboe"))


def test_words_mark_the_melody_under_a_descant(tmp_path):
    descant = line([pitch + 12 for pitch in SCALE] * 16, 0.5)
    words = [event for _, onset, _ in TUNE for event in meta("lyrics", onset, text="la")]
    path = saved(tmp_path / "a.kar", midi_file(words, notes(descant), notes(TUNE, 1)))
    assert read_tunes(path).tunes[0].part.track == 2


def test_a_take_gives_its_played_track(tmp_path):
    restyled = meta("track_name", name="Restyled") + notes([(p + 12, t, n) for p, t, n in TUNE])
    path = saved(tmp_path / "a.mid", midi_file(restyled, meta("track_name", name="Press") + notes(TUNE)))
    assert read_tunes(path).tunes[0].part.name == "Press"


def test_the_top_line_is_taken_from_two_hands(tmp_path):
    left = line([43, 50, 47, 50] * 32, 0.5)
    assert on_grid(read_melodies(saved(tmp_path / "a.mid", midi_file(notes(TUNE + left))))[0]) == on_grid(
        HYMN.melody
    )


def test_a_line_that_goes_round_the_channels_is_one_part(tmp_path):
    events = [event for i, row in enumerate(TUNE) for event in notes([row], 1 + i % 15)]
    assert on_grid(read_melodies(saved(tmp_path / "a.mid", midi_file(events)))[0]) == on_grid(HYMN.melody)


def test_drums_alone_are_no_melody(tmp_path):
    with pytest.raises(LivestyleError, match="only drums"):
        read_tunes(saved(tmp_path / "a.mid", midi_file(notes(DRUMS, 9))))
