import contextlib
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.midi_files import SCALE, line, meta, midi_file, notes, saved, signature
from support.systems import posix_only

from livestyle.errors import LivestyleError
from livestyle.files.formats import limits, midi
from livestyle.files.song import instruments
from livestyle.files.song.reading import find_scores, read_melodies, read_tunes

GOOD = midi_file(
    signature(3, 4) + meta("set_tempo", 2, tempo=400_000), notes(line(SCALE * 2)), notes(line([40, 45], 4), 1)
)
ABC = b'X:1\nM:6/8\nL:1/8\nQ:3/8=90\nK:Dmix\n|:A|"D"d>ef (3gab [ce]-|1 c3 z2:|2 Z2|]\n'
XML = (
    b"<score-partwise><part><measure><attributes><divisions>12</divisions><time><beats>3</beats>"
    b"<beat-type>4</beat-type></time></attributes><note><pitch><step>C</step><octave>4</octave></pitch>"
    b'<duration>36</duration></note><barline><repeat direction="backward" times="3"/></barline>'
    b"</measure></part></score-partwise>"
)
KERN = b"**kern\n*M3/4\n*MM90\n4c\n=1\n*^\n[2.d\t4.e 4.g\n.\t4.f#\n*v\t*v\n=2\n2.d]\n*-\n"


def test_folders_are_searched_at_any_depth_in_order(tmp_path):
    wanted = [saved(tmp_path / name, GOOD) for name in ("a.MID", "b/c/d.abc", "b/é.kar")]
    for name in ("notes.txt", "._a.mid", ".git/e.mid"):
        saved(tmp_path / name, GOOD)
    assert find_scores([tmp_path, wanted[0]]) == wanted


@posix_only("symbolic links and named pipes")
def test_linked_folders_are_searched_once_and_pipes_never(tmp_path):
    saved(tmp_path / "elsewhere" / "a.mid", GOOD)
    (top := tmp_path / "top").mkdir()
    (top / "linked").symlink_to(tmp_path / "elsewhere")
    (top / "loop").symlink_to(top)
    os.mkfifo(top / "pipe.mid")
    assert find_scores([top]) == [top / "linked" / "a.mid"]


def test_an_unknown_suffix_is_named_unless_the_file_is_midi(tmp_path):
    assert read_melodies(saved(tmp_path / "a.bak", GOOD))
    with pytest.raises(LivestyleError, match=r"must end like .*\.abc"):
        read_melodies(saved(tmp_path / "a.txt", ABC))


def test_a_track_whose_size_is_too_great_hides_no_other():
    swollen = GOOD[:21] + bytes([GOOD[21] + 9]) + GOOD[22:]
    assert midi.parse_midi(swollen) == midi.parse_midi(GOOD)


def test_a_folder_with_no_music_is_an_error(tmp_path):
    with pytest.raises(LivestyleError, match="no MIDI, ABC"):
        find_scores([tmp_path])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"hello", "not a MIDI file"),
        (GOOD[:60], "cut short"),
        (midi_file([]), "has no notes"),
        (midi_file(notes([(60, 0, 1), (62, 2e8, 1)]), pulses=1), "200,000 bars"),
    ],
    ids=["missing", "empty", "text", "truncated", "silent", "endless"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        saved(tmp_path / "a.mid", content)
    with pytest.raises(LivestyleError, match=rf"a\.mid: .*{cause}"):
        read_melodies(tmp_path / "a.mid")


@pytest.mark.parametrize(
    ("module", "limit", "things"),
    [
        (limits, "MAX_FILE_BYTES", "bytes"),
        (instruments, "MAX_NOTES", "notes"),
        (midi, "MAX_EVENTS", "events"),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, things):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(LivestyleError, match=f"more than 10 {things}"):
        read_melodies(saved(tmp_path / "a.mid", GOOD))


@pytest.mark.parametrize(
    ("name", "good"),
    [("a.mid", GOOD), ("a.abc", ABC), ("a.krn", KERN), ("a.xml", XML)],
    ids=["MIDI", "ABC", "kern", "MusicXML"],
)
@settings(max_examples=150)
@given(changes=st.lists(st.tuples(st.integers(0, 500), st.integers(0, 255)), min_size=1, max_size=5))
def test_a_damaged_file_gives_sound_melodies_or_a_message(tmp_path_factory, name, good, changes):
    data = bytearray(good)
    for place, byte in changes:
        data[place % len(data)] = byte
    with contextlib.suppress(LivestyleError):
        for melody in read_melodies(saved(tmp_path_factory.getbasetemp() / name, bytes(data))):
            assert melody.onset_ticks[0] >= 0
            assert (melody.onset_ticks[1:] > melody.onset_ticks[:-1]).all()
            assert melody.length_ticks.min() > 0
            assert 0 <= melody.pitches.min() <= melody.pitches.max() <= 127


def tune(body, head=""):
    return f"X:1\nM:C\n{head}K:C\n{body}\n\n"


def measure(music):
    return f"<score-partwise><part><measure>{music}</measure></part></score-partwise>"


SWELLING = {
    "voices.abc": tune("V:1\nZ150000|C8|\nV:2\nZ150000|C8|"),
    "tunes.abc": tune("C8|") + tune("Z150000|C8|") * 2,
    "many voices.abc": tune("".join(f"[V:{number}]C8|" for number in range(300))),
    "parts.abc": tune("P:A\nC8|", "P:(((A99)99)99)99\n"),
    "repeated notes.abc": tune("P:A\n" + "C" * 999 + "|", "P:A999\n"),
    "notes.abc": tune("CDEFGABc|" * 10_000) * 7,
    "spines.krn": "**kern\n" + "".join("\t".join(["*^"] * 2**power) + "\n" for power in range(12)),
    "words.xml": measure("<words/>" * 200_001),
    "one measure.xml": measure("<!--" + " " * 5_000_000 + "-->"),
}


@pytest.mark.parametrize("name", SWELLING)
def test_limits_are_for_the_whole_file_as_it_is_played(tmp_path, name):
    with pytest.raises(LivestyleError, match="which is the limit"):
        read_tunes(saved(tmp_path / name, SWELLING[name]))


def test_xml_entities_are_refused(tmp_path):
    with pytest.raises(LivestyleError, match="entities"):
        read_tunes(saved(tmp_path / "a.xml", '<!DOCTYPE a [<!ENTITY b "c">]>' + measure("&b;")))
