import mido
import pytest
from support.midi_files import SCALE, line, melody_rows, meta, midi_file, notes, on_grid, saved

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import parse_midi
from livestyle.files.song.copies import find_copies
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.percussion import find_percussion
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
    path = saved(tmp_path / "a.mid", midi_file(restyled, meta("track_name", name="Played") + notes(TUNE)))
    assert read_tunes(path).tunes[0].part.name == "Played"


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


def send(kind, quarters=0, **values):
    return [(quarters, mido.Message(kind, **values))]


def sysex(text):
    return send("sysex", data=bytes.fromhex(text))


def bank(number, channel):
    return send("control_change", control=0, value=number, channel=channel)


def program(number, channel):
    return send("program_change", program=number, channel=channel)


def chosen(tmp_path, *tracks):
    return read_tunes(saved(tmp_path / "a.mid", midi_file(*tracks))).tunes[0].part


def channels(*tracks):
    return [instrument.channels for instrument in find_instruments(parse_midi(midi_file(*tracks)))]


@pytest.mark.parametrize(
    "name",
    ["Accordion", "Harmonica", "Bassoon", "Harmonium", "Bass Clarinet", "Steel Drums", "Paddy's flute"],
)
def test_an_instrument_whose_name_starts_like_backing_can_be_the_melody(tmp_path, name):
    lower = [(pitch - 9, onset, length) for pitch, onset, length in TUNE]
    assert chosen(tmp_path, notes(lower, 1), meta("track_name", name=name) + notes(TUNE)).name == name


@pytest.mark.parametrize(
    ("name", "is_melody"),
    [
        ("Mélodie", True),
        ("LeadVox", True),
        ("Melody + Bass", True),
        ("Single coil", False),
        ("Melodica", False),
    ],
)
def test_only_whole_words_name_the_melody(tmp_path, name, is_melody):
    lower = [(pitch - 9, onset, length) for pitch, onset, length in TUNE]
    found = chosen(tmp_path, notes(TUNE), meta("track_name", name=name) + notes(lower, 1))
    assert found.name == name * is_melody


@pytest.mark.parametrize("early", [0.04, -0.06, 0.25, 0.5])
def test_words_that_are_off_their_notes_still_mark_the_melody(tmp_path, early):
    descant = line([pitch + 12 for pitch in SCALE] * 17, 0.5)
    sung = [(pitch - 7, onset + 4, length) for pitch, onset, length in TUNE]
    words = [event for _, onset, _ in sung for event in meta("text", onset - early, text="la")]
    assert chosen(tmp_path, words, notes(descant), notes(sung, 1)).track == 2


GS_RESET = sysex("4110421240007f0041")


@pytest.mark.parametrize(
    ("setup", "drums"),
    [
        pytest.param([], {9}, id="GM"),
        pytest.param(bank(0, 9) + program(0, 9), {9}, id="bank 0 on channel 10"),
        pytest.param(program(116, 10), {9, 10}, id="taiko"),
        pytest.param(bank(120, 10) + bank(121, 9), {10}, id="GM2"),
        pytest.param(GS_RESET + sysex("41104212401a15020f") + sysex("41104212401015001b"), {10}, id="GS"),
        pytest.param(GS_RESET + bank(127, 10), {9}, id="the MT-32 bank of GS"),
        pytest.param(bank(127, 10) + program(0, 10), {9, 10}, id="XG bank"),
        pytest.param(sysex("43104c080a0702") + sysex("43104c08090700"), {10}, id="XG part mode"),
        pytest.param(meta("midi_port", port=1) + bank(127, 10), {9}, id="another port"),
    ],
)
def test_percussion_is_found_however_it_is_declared(tmp_path, setup, drums):
    tracks = setup, notes(TUNE, 9) + notes(TUNE, 10), notes(BASS)
    assert find_percussion(parse_midi(midi_file(*tracks))) == {(1, channel) for channel in drums}
    assert not drums & set(chosen(tmp_path, *tracks).channels)


def test_an_mpe_zone_includes_channel_10():
    played = [event for i, row in enumerate(TUNE) for event in notes([row], 1 + i % 15)]
    assert find_percussion(parse_midi(midi_file(played))) == set()
    zone = [e for c, v in ((101, 0), (100, 6), (6, 15)) for e in send("control_change", control=c, value=v)]
    assert channels(zone + notes(TUNE, 9) + notes(BASS, 3)) == [(3, 9)]


def on_strings(rows):
    strings = list(enumerate((64, 59, 55, 50, 45, 40)))
    return [event for row in rows for event in notes([row], next(c for c, low in strings if row[0] >= low))]


def test_a_guitar_with_a_channel_for_each_string_is_one_instrument():
    guitar = on_strings([(pitch - 7, onset, length) for pitch, onset, length in TUNE])
    assert channels(guitar) == [(1, 2, 3)]
    assert channels(guitar + notes(BASS, 7) + notes(DRUMS, 9)) == [(1, 2, 3), (7,), (9,)]
    strums = on_strings([(pitch, beat, 1) for beat in range(8) for pitch in (52, 55, 60, 64)])
    assert channels(strums + [e for c in range(4) for e in program(25, c)]) == [(0, 1, 2, 3)]
    assert channels(strums) == [(0,), (1,), (2,), (3,)]  # as likely a choir


def test_two_instruments_that_take_turns_stay_two():
    assert channels(notes(TUNE[:30]) + notes(TUNE[30:], 1)) == [(0,), (1,)]
    assert channels(notes(TUNE[::2]) + notes(TUNE[1::2], 1) + program(40, 1)) == [(0,), (1,)]


@pytest.mark.parametrize(
    ("rows", "is_copy"),
    [
        pytest.param(TUNE, True, id="layer"),
        pytest.param([(p - 12, t + 0.03, n) for p, t, n in TUNE], True, id="octave, a little late"),
        pytest.param(TUNE[30:], True, id="second half only"),
        pytest.param([(p - 3, t, n) for p, t, n in TUNE], False, id="thirds"),
        pytest.param([(p, t + 4, n) for p, t, n in TUNE], False, id="canon"),
        pytest.param([(p - 24, t, n) for p, t, n in TUNE if t % 4 == 0], False, id="bass on its downbeats"),
        pytest.param(TUNE + BASS, False, id="with notes of its own"),
    ],
)
def test_copies_of_the_melody_are_found(rows, is_copy):
    score = parse_midi(midi_file(notes(TUNE), notes(rows, 1), notes(TUNE, 9)))
    instruments = find_instruments(score)
    assert [copy.track for copy in find_copies(score, instruments, instruments[0])] == [1] * is_copy
