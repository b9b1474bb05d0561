import io
import zipfile
from xml.etree import ElementTree

import pytest
from support.midi_files import on_grid, played, read_events, read_onsets, saved

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import midi_bytes
from livestyle.files.formats.musicxml import document
from livestyle.files.song.reading import read_melodies, read_tunes
from livestyle.music.meter import Meter

EXPECTED = [(62, 24), (67, 36), (66, 84), (69, 96)]  # a pickup, a note tied over the line, two more


def note(step, duration, more="", before="", alter=0, octave=4):
    pitch = f"<pitch><step>{step}</step><alter>{alter}</alter><octave>{octave}</octave></pitch>"
    return f"<note>{before}{pitch}{f'<duration>{duration}</duration>' * bool(duration)}{more}</note>"


HEAD = (
    "<attributes><divisions>1</divisions><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"
)
CHORD_SYMBOL = "<harmony><root><root-step>B</root-step></root><kind>major</kind></harmony>"
XML = f"""<?xml version="1.0"?><score-partwise><part-list>
<score-part id="a"><part-name>Cello</part-name></score-part>
<score-part id="b"><part-name>Voice</part-name></score-part>
</part-list><part id="a">
<measure number="0">{HEAD}<note><rest/><duration>1</duration></note></measure>
<measure number="1">{note("G", 3, octave=2)}</measure>
<measure number="2">{note("D", 3, octave=2)}</measure>
</part><part id="b">
<measure number="0">{HEAD}<sound tempo="60"/>{note("D", 1, "<lyric><text>Ah</text></lyric>")}</measure>
<measure number="1">{CHORD_SYMBOL}{note("G", 3, '<tie type="start"/>')}</measure>
<measure number="2">{note("G", 1, '<tie type="stop"/>')}{note("B", 0, before="<grace/>")}
{note("F", 1, alter=1)}{note("A", 1)}</measure>
</part></score-partwise>"""


def timewise(text):
    root = ElementTree.fromstring(text)
    turned = ElementTree.Element("score-timewise")
    turned.append(root.find("part-list"))
    for number in range(3):
        measure = ElementTree.SubElement(turned, "measure", number=str(number))
        for part in root.findall("part"):
            ElementTree.SubElement(measure, "part", part.attrib).extend(part[number])
    return ElementTree.tostring(turned)


def packed(score):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="s.xml"/></container>')
        archive.writestr("s.xml", score)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.musicxml", XML),
        ("a.xml", XML.encode("utf-16")),
        ("a.mxl", packed(XML)),
        ("a.xml", timewise(XML)),
    ],
    ids=["xml", "utf-16", "mxl", "timewise"],
)
def test_the_melody_is_read_as_written(tmp_path, name, content):
    (melody,) = read_melodies(saved(tmp_path / name, content))
    assert (melody.meter, on_grid(melody)) == (Meter(3, 4), EXPECTED)
    assert melody.length_ticks.tolist() == [12, 48, 12, 12]


def test_other_staves_words_and_tempo_are_kept(tmp_path):
    cello, voice, _ = read_events(midi_bytes(read_tunes(saved(tmp_path / "a.xml", XML)).tunes[0].score))
    assert [(at, m.note) for at, m in cello if m.type == "note_on"] == [(3, 43), (6, 38)]
    assert [(at, m.tempo) for at, m in cello if m.type == "set_tempo"] == [(0, 1_000_000)]
    assert [(at, m.text) for at, m in voice if m.type == "lyrics"] == [(2, "Ah ")]


def test_both_staves_of_a_piano_are_read(tmp_path):
    head = HEAD.replace("</attributes>", "<staves>2</staves></attributes>")
    hands = note("E", 3, "<staff>1</staff>") + "<backup><duration>3</duration></backup>"
    hands += note("C", 3, "<staff>2</staff>", octave=3)
    text = (
        XML[: XML.index("<part id")]
        + f'<part id="a"><measure>{head}{hands}</measure></part></score-partwise>'
    )
    data = midi_bytes(read_tunes(saved(tmp_path / "a.xml", text)).tunes[0].score)
    assert [read_onsets(data, track) for track in (0, 1)] == [[(64, 0)], [(48, 0)]]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("<rest/><duration>1", '<rest measure="yes"/><duration>3'),
        (note("G", 3, octave=2), note("G", 2, octave=2)),
        (note("G", 3, octave=2), note("G", 4, octave=2)),
    ],
    ids=["whole rest in a pickup", "short", "long"],
)
def test_a_wrong_measure_in_one_part_moves_no_other(tmp_path, right, wrong):
    (tune,) = read_tunes(saved(tmp_path / "a.xml", XML.replace(right, wrong))).tunes
    assert on_grid(tune.melodies()[0]) == EXPECTED
    assert read_onsets(midi_bytes(tune.score)) == [(43, 3), (38, 6)]


def test_a_meter_that_cannot_be_played_is_free_time(tmp_path):
    (melody,) = read_melodies(saved(tmp_path / "a.xml", XML.replace("<beat-type>4", "<beat-type>64")))
    assert (len(melody), melody.metrical) == (4, False)


def test_an_archive_that_swells_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr(document, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(LivestyleError, match="1,000 bytes when unpacked"):
        read_tunes(saved(tmp_path / "a.mxl", packed(XML)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<html/>", "not a MusicXML"),
        ("a.xml", XML[:300], "cannot be read: .*line 5"),
        ("a.mxl", packed(XML)[:200], "cannot be read"),
        ("a.xml", XML.replace("<beats>3", "<beats>99999999"), "beats in a bar"),
    ],
    ids=["other XML", "cut XML", "cut archive", "endless XML bar"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(LivestyleError, match=f"{name}: .*{cause}"):
        read_tunes(saved(tmp_path / name, content))


def rows_of(tmp_path, music, track=0):
    part = f'<part id="a"><measure>{HEAD}{music}</measure></part>'
    return played(saved(tmp_path / "a.xml", f"<score-partwise>{part}</score-partwise>"), track)[1]


def test_cue_notes_take_their_time_in_silence(tmp_path):
    assert rows_of(tmp_path, note("G", 2, before="<cue/>") + note("C", 1)) == [(60, 80, 2, 3)]


def test_chords_voices_and_a_change_of_divisions(tmp_path):
    music = (
        note("C", 1) + note("E", 1, before="<chord/>") + "<attributes><divisions>2</divisions></attributes>"
    )
    music += note("D", 4) + "<backup><duration>6</duration></backup><forward><duration>3</duration></forward>"
    rows = rows_of(tmp_path, music + note("G", 1))
    assert [(p, on, off) for p, _, on, off in rows] == [(60, 0, 1), (64, 0, 1), (62, 1, 3), (67, 1.5, 2)]


def test_a_transposing_part_and_its_chords_are_read_at_sounding_pitch(tmp_path):
    shift = "<transpose><chromatic>-2</chromatic><octave-change>-1</octave-change></transpose>"
    music = f"<attributes>{shift}</attributes>{CHORD_SYMBOL}{note('B', 3, octave=5)}"
    assert rows_of(tmp_path, music)[0][0] == 69
    assert {row[0] % 12 for row in rows_of(tmp_path, music, 1)} == {9, 1, 4}


def test_a_harmony_has_its_degrees_its_bass_and_its_offset(tmp_path):
    harmony = (
        "<harmony><root><root-step>B</root-step><root-alter>-1</root-alter></root><kind>dominant</kind>"
        "<bass><bass-step>D</bass-step></bass><degree><degree-value>5</degree-value><degree-alter>1"
        "</degree-alter><degree-type>alter</degree-type></degree><offset>1</offset></harmony>"
    )
    rows = rows_of(tmp_path, harmony + note("D", 3, octave=5), 1)
    assert [(p, on) for p, _, on, _ in rows] == [(50, 1), (54, 1), (56, 1), (58, 1), (62, 1)]


def test_dynamics_become_velocities(tmp_path):
    def direction(kind, sound=""):
        return f"<direction><direction-type>{kind}</direction-type>{sound}</direction>"

    music = direction("<dynamics><pp/></dynamics>") + direction('<wedge type="crescendo"/>') + note("C", 1)
    music += note("D", 1) + direction('<wedge type="stop"/>')
    music += direction("<dynamics><f/></dynamics>", '<sound dynamics="110"/>') + note("E", 1)
    assert [row[1] for row in rows_of(tmp_path, music)] == [45, 72, 99]
