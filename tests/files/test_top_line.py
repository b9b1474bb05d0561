import mido
import pytest
from click.testing import CliRunner
from support.midi_files import SCALE, line, midi_file, notes, saved

from livestyle.cli.convert import command
from livestyle.files.song.reading import read_tunes


def read_line(tmp_path, events):
    return read_tunes(saved(tmp_path / "a.mid", midi_file(events))).tunes[0].line.pitches.tolist()


def test_octaves_count_once_through_a_long_file(tmp_path):
    tune = [pitch + 7 for pitch in SCALE] * 100
    assert read_line(tmp_path, notes(line(tune) + line([pitch - 12 for pitch in tune]))) == tune


def test_key_switches_in_the_rests_are_left_out(tmp_path):
    rows = line(SCALE, start=1) + line(SCALE, start=10) + [(24, 0.5, 0.2), (26, 9.5, 0.2)]
    assert read_line(tmp_path, notes(rows)) == SCALE * 2


def test_broken_chords_are_the_line_where_no_other_hand_comes(tmp_path):
    assert read_line(tmp_path, notes(line([48, 55, 52, 55] * 8, 0.5))) == [48, 55, 52, 55] * 8


def test_a_track_of_chords_gives_their_top_notes(tmp_path):
    rows = [(pitch, 4 * bar, 4) for bar in range(40) for pitch in (43, 47, 50)]
    assert read_line(tmp_path, notes(rows)) == [50] * 40


def test_bent_notes_are_read_at_their_sounding_pitch(tmp_path):
    bends = [(at, mido.Message("pitchwheel", pitch=value)) for at, value in [(1.1, 8191), (2, 0)]]
    assert read_line(tmp_path, notes(line([60, 60, 64, 65])) + bends) == [60, 62, 64, 65]


@pytest.mark.parametrize("length", [0.9, 1.1])
def test_convert_takes_a_bare_bass_riff_for_the_melody(tmp_path, length):
    riff = [38, 45, 42, 45] * 4
    path = saved(tmp_path / "a.mid", midi_file(notes([(pitch, at, length) for at, pitch in enumerate(riff)])))
    options = ["--to", "jig", "--amount", "0", "--accompaniment", "drop", "-o", str(tmp_path / "b.mid")]
    assert CliRunner().invoke(command, [str(path), *options]).exit_code == 0
    assert [m.note for m in mido.MidiFile(tmp_path / "b.mid") if m.type == "note_on" and m.velocity] == riff
