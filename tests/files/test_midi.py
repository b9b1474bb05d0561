import struct

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.midi_files import SCALE, line, midi_file, notes, on_grid, raw_file, read_events, saved

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import Score, melody_score, midi_bytes, parse_midi
from livestyle.files.song.instruments import find_instruments
from livestyle.files.song.reading import read_melodies, read_tunes
from livestyle.music.tunes import TUNES

C, D, END = bytes.fromhex("00903c50 603c00"), bytes.fromhex("003e50 603e00"), bytes.fromhex("00ff2f00")
PLAIN = raw_file(C + D + END)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(raw_file(bytes.fromhex("00ff5902 63ff") + C + D + END), id="nonsense key"),
        pytest.param(raw_file(bytes.fromhex("00ff5804 00ff1808") + C + D + END), id="nonsense meter"),
        pytest.param(raw_file(bytes.fromhex("00ff5103 000000") + C + D + END), id="tempo of nothing"),
        pytest.param(raw_file(C.replace(b"\x50", b"\xf0") + D + END), id="data byte over 127"),
        pytest.param(raw_file(C + b"\0\xff\x01\1a" + D + END), id="running status across meta"),
        pytest.param(raw_file(C + bytes.fromhex("00f002 7ef7") + D + END), id="running status across SysEx"),
        pytest.param(raw_file(C + b"\0\xf8" + D + END), id="clock in a track"),
        pytest.param(raw_file(b"\0\xff\x03\4" + "旋律".encode("shift_jis") + C + D + END), id="Shift JIS"),
        pytest.param(PLAIN[:14] + b"Junk\0\0\0\4MTrk" + PLAIN[14:], id="unknown chunk"),
        pytest.param(PLAIN[:14] + b"junk" + PLAIN[14:], id="stray letters between chunks"),
        pytest.param(PLAIN[:21] + bytes([len(C)]) + PLAIN[22:], id="size too small"),
        pytest.param(PLAIN + raw_file(bytes.fromhex("00904850 604800") + END), id="two files joined"),
        pytest.param(raw_file(bytes.fromhex("8fffffff") + C + D + END), id="negative first delta"),
        pytest.param(raw_file(C + D + END, declared=5), id="too many tracks declared"),
        pytest.param(raw_file(C + D), id="no end of track"),
        pytest.param(raw_file(C + D[:3] + END), id="note never released"),
        pytest.param(PLAIN + b"\x1a" * 50, id="padding"),
        pytest.param(b"RIFF\0\0\0\0RMIDdata" + struct.pack("<I", len(PLAIN)) + PLAIN, id="RIFF"),
        pytest.param(raw_file(C + D + END, division=0xE808), id="SMPTE"),
        pytest.param(midi_file(notes([(60, 0, 1)]), notes([(62, 0, 1)]), kind=2), id="type 2"),
    ],
)
def test_odd_files_read_as_players_read_them_and_can_be_written_back(tmp_path, data):
    (melody,) = read_melodies(saved(tmp_path / "a.MID", data))
    assert on_grid(melody) == [(60, 0), (62, 12)]
    assert melody.length_ticks.tolist() == [12, 12]
    assert read_tunes(tmp_path / "a.MID").tunes[0].time_ns(parse_midi(data).quarter_pulses) == 500_000_000
    (again,) = read_melodies(saved(tmp_path / "b.mid", midi_bytes(parse_midi(data))))
    assert on_grid(again) == on_grid(melody)


def test_what_is_not_understood_is_written_back_byte_for_byte():
    odd = bytes.fromhex("00ff5902 63ff 00ff0502 e9fe 00f002 4312 10f702 00f7 00ff7f01 ff 8100ff2f00")
    data = raw_file(odd, odd)
    assert midi_bytes(parse_midi(data)) == data


MESSAGES = st.one_of(
    st.builds(mido.Message, st.just("note_on"), note=st.integers(0, 127), channel=st.integers(0, 15)),
    st.builds(mido.Message, st.sampled_from(["aftertouch", "polytouch", "control_change", "program_change"])),
    st.builds(mido.Message, st.just("pitchwheel"), pitch=st.integers(-8192, 8191)),
    st.builds(mido.Message, st.just("sysex"), data=st.lists(st.integers(0, 127), max_size=200)),
    st.builds(mido.MetaMessage, st.just("lyrics"), text=st.text("aé ", max_size=200)),
)


@given(st.lists(st.lists(st.tuples(st.integers(0, 500_000), MESSAGES), max_size=8), min_size=1, max_size=3))
def test_mido_reads_back_what_it_wrote(tracks):
    data = midi_file(*tracks)
    assert read_events(midi_bytes(parse_midi(data))) == read_events(data)


@pytest.mark.parametrize("name", TUNES)
def test_a_written_melody_reads_back(tmp_path, name):
    melody = TUNES[name].melody
    (again,) = read_melodies(saved(tmp_path / "a.mid", midi_bytes(melody_score(melody, 90))))
    assert (on_grid(again), again.meter) == (on_grid(melody), melody.meter)
    assert again.length_ticks.tolist() == melody.length_ticks.tolist()


def test_system_messages_are_left_out_of_a_file():
    score = Score([[(0, b"\xf8"), (0, b"\xff"), (480, b"\xc0\1"), (0, b"\xf2\0\0")]])
    assert read_events(midi_bytes(score)) == [[(1, mido.Message("program_change", program=1))]]


@pytest.mark.parametrize("rest", ["003c00 303c00", "083c00 283c00", "303c00"])
def test_a_key_struck_again_before_its_release_gives_two_whole_notes(rest):
    (part,) = find_instruments(parse_midi(raw_file(bytes.fromhex(f"00903c50 603c50 {rest}") + END)))
    assert part.rows() == [[60, 80, 0, 96], [60, 80, 96, 144]]


def test_every_truncation_is_refused():
    data = midi_file(notes(line(SCALE)))
    for size in range(len(data) - 1):
        with pytest.raises(LivestyleError, match=r"cut short|not a MIDI"):
            parse_midi(data[:size])


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (raw_file(C + END, declared=2), "counts 2 tracks"),
        (raw_file(C + END + C), "goes on"),
        (PLAIN * 2, "second"),
    ],
)
def test_notes_that_may_be_missing_are_reported(tmp_path, data, said):
    assert said in read_tunes(saved(tmp_path / "a.mid", data)).remarks()[0]
