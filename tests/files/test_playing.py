"""Written music as it is played: its repeats and jumps, its dynamics and its chord symbols."""

import re

import pytest
from support.midi_files import played, saved

from livestyle.files.formats.chord_symbols import NO_CHORD, parse_chord_symbol
from livestyle.files.formats.midi import LYRIC, TEMPO
from livestyle.files.song.reading import read_melodies
from livestyle.music.key import PITCH_NAMES


@pytest.fixture
def abc(tmp_path):
    return lambda body, head="": saved(tmp_path / "a.abc", f"X:1\nM:4/4\nL:1/1\n{head}K:C\n{body}\n")


def letters(path):
    """The notes' names, after checking that each is a bar long and follows the one before."""
    _, rows = played(path)
    assert [onset for _, _, onset, _ in rows] == [4 * bar for bar in range(len(rows))]
    return "".join(PITCH_NAMES[pitch % 12] for pitch, *_ in rows)


@pytest.mark.parametrize(
    ("body", "order"),
    [
        ("C|:D|E:|F|", "CDEDEF"),
        ("C|D:|E|F:|", "CDCDEFEF"),
        ("C||D::E:|", "CDDEE"),
        ("|:C||D:|", "CDCD"),
        ("|::C::|", "CCC"),
        ("|:C|:D:|E:|", "CDDECDDE"),
        ("|:C|1D:|2E||F|", "CDCEF"),
        ("C|[1D|E:|[2F|G|:A|1B:|2C|]", "CDECFGABAC"),
        ("|:C|1D:|E|", "CDCE"),
        ("|:C|1,3D:|2E:|4F|]", "CDCECDCF"),
        ("|:C|1-3D:|4E|]", "CDCDCDCE"),
        ("|:C|1D|2E||", "CDCE"),
        ("C|1D:|2E|F|G|A:|", "CDCEFGAFGA"),
        ("C|D!D.C.!|]", "CDCD"),
        ("C Fine||D D.C. al Fine|]", "CDC"),
        ("C|D|]\nD.C.", "CDCD"),
        ('|:C|"Fine"D:|E|"^D.C. al Fine"F|]', "CDCDEFCD"),
        ("|:C|1D:|2!fine!E||F!dacapo!|]", "CDCEFCE"),
        ("C|!segno!D|!fine!E||F|]!D.S.!", "CDEFDE"),
        ("C|SD!dacoda!|E!D.S.alcoda!||OF|G|]", "CDEDFG"),
        ('C!coda!|D"_D.C."||!coda!|:E:|', "CDCEE"),
        ("C!fine!||D!D.C.!||E|", "CDCE"),
        ("C|1D!D.C.!||[2E|]", "CDCE"),
        ("V:1\n|:C|1D:|2E|]\nV:2\nC,,|D,,|E,,|", "CDCE"),
    ],
)
def test_repeats_and_jumps_are_played_out(abc, body, order):
    assert letters(abc(body)) == order


@pytest.mark.parametrize(
    ("parts", "body", "order"),
    [
        ("ABA", "G|\nP:A\nC:|\nP:B\nD|", "GCCDCC"),
        ("(AB2)2.A", "[P:A]C|[P:B]D|", "CDDCDDC"),
        ("A3", "P:A\nC|[1D:|[2E:|[3F|]", "CDCECF"),
        ("AA", "P:A\n|:C|1D:|2E|]", "CDCECDCE"),
        ("ABA", "P:A\nC!fine!|\nP:B\nD!D.C.!|", "CDC"),
        ("AC", "P:A\nC|\nP:B\nD|", "CD"),
    ],
)
def test_parts_are_played_in_their_order(abc, parts, body, order):
    assert letters(abc(body, f"P:{parts}\n")) == order


def test_training_counts_repeated_music_once(abc):
    assert read_melodies(abc("|:C|1D:|2E!D.C.!|]"))[0].pitches.tolist() == [60, 62, 64]


def test_a_short_last_bar_and_the_pickup_make_one_bar(abc):
    _, rows = played(abc("[L:1/4]|:G|C4|1D3:|2E3||A|F4|]"))
    assert [onset for _, _, onset, _ in rows] == [3, 4, 8, 11, 12, 16, 19, 20]


def test_a_tie_goes_into_either_ending(abc):
    _, rows = played(abc("|:C-|1C:|2C|]"))
    assert [(onset, end) for _, _, onset, end in rows] == [(0, 8), (8, 16)]


def test_a_repeat_takes_the_next_verse_and_the_tempo_of_its_start(abc):
    song, _ = played(abc("|:C|[Q:1/4=60]D:|\nw:one two\nw:three four"))
    assert b"".join(text for _, text in song.score.events(LYRIC)) == b"one two three four "
    assert [int.from_bytes(data) for _, data in song.score.events(TEMPO)] == [500_000, 1_000_000] * 2


_XML = {
    "|:": '<barline location="left"><repeat direction="forward"/></barline>',
    ":|": '<barline><repeat direction="backward"/></barline>',
    ":|x3": '<barline><repeat direction="backward" times="3"/></barline>',
    "||": "<barline><bar-style>light-light</bar-style></barline>",
    "[1": '<barline location="left"><ending number="1" type="start"/></barline>',
    "[2": '<barline location="left"><ending number="2" type="start"/></barline>',
    "sign": "<direction><direction-type><segno/></direction-type></direction>",
}


def musicxml(text):
    """Measures parted by commas. Each has a note's letter, signs, words in quotes and <sound> attributes."""

    def element(word):
        if word in PITCH_NAMES:
            return f"<note><pitch><step>{word}</step><octave>4</octave></pitch><duration>4</duration></note>"
        if word[0] == "'":
            return f"<direction><direction-type><words>{word[1:-1]}</words></direction-type></direction>"
        return _XML.get(word) or f'<sound {word}="yes"/>'

    measures = ("".join(map(element, re.findall(r"'.*?'|\S+", measure))) for measure in text.split(","))
    music = "</measure><measure>".join(measures)
    time = "<attributes><time><beats>4</beats><beat-type>4</beat-type></time></attributes>"
    return f"<score-partwise><part><measure>{time}{music}</measure></part></score-partwise>"


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("C, |: D, [1 E :|, [2 F, G", "CDEDFG"),
        ("C ||, D :|x3", "CDCDCD"),
        ("fine C, dacapo D", "CDC"),
        ("C, segno D, tocoda E, F dalsegno, coda G", "CDEFDEG"),
        ("C, sign D 'Fine', 'D.S. al Fine' E", "CDED"),
    ],
)
def test_musicxml_is_played_out(tmp_path, text, order):
    assert letters(saved(tmp_path / "a.xml", musicxml(text))) == order


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("1c =!|: 1d =:|!|: 1e ==:|!", "CDDEE"),
        ("*>[A,A1,A,A2,B] *>norep[A,A2,B] *>A 1c = *>A1 1d =:|! *>A2 1e = *>B 1f", "CDCEF"),
        ("*>A 1c = *>A1 1d =:|! *>A2 1e", "CDCE"),
        ("!LO:TX:a:t=Fine 1c =|| !LO:TX:a:t=D.C. 1d ==", "CDC"),
    ],
)
def test_kern_is_played_out(tmp_path, text, order):
    assert letters(saved(tmp_path / "a.krn", f"**kern *M4/4 {text} *-".replace(" ", "\n"))) == order


@pytest.mark.parametrize(
    ("body", "velocities"),
    [
        ("C|!p!D|E|+ff+F|", [80, 60, 60, 120]),
        ("!p!!<(!C|D|E|!<)!!f!F|", [60, 75, 90, 105]),
        ("!f!!>(!C|D!>)!|E|", [105, 97, 90]),
        ("!p!C|!sfz!D|E|LF|!fp!G|A|", [60, 105, 60, 75, 105, 60]),
        ("|:!p!C|!f!D:|", [60, 105, 60, 105]),
        ("U:W=!pp!\nC|WD|", [80, 45]),
        ("C|D|\ns:* !pp!", [80, 45]),
    ],
)
def test_dynamics_become_velocities(abc, body, velocities):
    assert [velocity for _, velocity, _, _ in played(abc(body))[1]] == velocities


def test_a_spine_of_dynamics_is_for_both_hands(tmp_path):
    path = saved(tmp_path / "a.krn", "**kern\t**kern\t**dynam\n2C\t2c\tp\n2D\t2d\tf\n*-\t*-\t*-\n")
    assert [[row[1] for row in played(path, track)[1]] for track in (0, 1)] == [[60, 105]] * 2


@pytest.mark.parametrize(
    ("symbols", "notes"),
    [
        ("C,CM,Cmaj,(C),C(Am),C;Am,C major", "C E G"),
        ("Cm,Cmin,C-,Cmi", "C Eb G"),
        ("Bb7,B♭7,A#7", "Bb D F Ab"),
        ("Cmaj7,CM7,CΔ,CΔ7,Cma7,CMaj7", "C E G B"),
        ("Cm(maj7),CmM7,C-Δ7", "C Eb G B"),
        ("Cm7b5,Cø,Cø7,Cm7-5,Cm7(♭5)", "C Eb F# Bb"),
        ("Cdim,C°", "C Eb F#"),
        ("Cdim7,Co7,C°7", "C Eb F# A"),
        ("C+,Caug,C(#5)", "C E Ab"),
        ("C7#5,C+7,C7+,C7+5,Caug7", "C E Ab Bb"),
        ("C6", "C E G A"),
        ("C6/9,C69", "C E G A D"),
        ("C9,C7(9)", "C E G Bb D"),
        ("Cadd9,C(9),C2,C(add2)", "C E G D"),
        ("Cmadd9", "C Eb G D"),
        ("C7b9,C7(-9)", "C E G Bb Db"),
        ("C13", "C E G Bb D A"),
        ("C11,C9sus4", "C F G Bb D"),
        ("Csus,Csus4,C4", "C F G"),
        ("Csus2", "C D G"),
        ("C5,C(no3)", "C G"),
        ("D/F#,D/f#,D/f+", "F# D A"),
        ("Am/G", "G A C E"),
    ],
)
def test_chord_symbols_as_people_type_them(symbols, notes):
    bass, *others = map(PITCH_NAMES.index, notes.split())
    for symbol in symbols.split(","):
        pitches = parse_chord_symbol(symbol).pitches(60)
        assert (pitches[0] % 12, {pitch % 12 for pitch in pitches}) == (bass, {bass, *others}), symbol


def test_other_annotations_are_not_chords():
    for text in ("Fine", "D.C.", "Coda", "A part", "Bridge", "Adagio", "End", "Do", "Go", "^G", "3", "a", ""):
        assert parse_chord_symbol(text) is None, text
    assert parse_chord_symbol("N.C.") == parse_chord_symbol("NC") == NO_CHORD


def test_chord_symbols_become_a_track_below_the_melody(abc):
    path = abc('|:"C"E|1"G"G,/"N.C."B/:|2"^A"c|]')
    song, rows = played(path, 1)
    chords = {}
    for pitch, _, onset, end in rows:
        chords.setdefault((onset, end), []).append(pitch)
    assert chords == {
        (0, 4): [48, 52, 55, 60],
        (4, 6): [31, 43, 47, 50],
        (8, 12): [48, 52, 55, 60],
        (12, 16): [48, 55, 60, 64],
    }
    assert (song.part.track, song.remarks, song.score.tracks[1][0][1][2:]) == (0, (), b"chords")
