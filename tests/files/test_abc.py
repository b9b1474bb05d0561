import pytest
from support.midi_files import on_grid, played, saved

from livestyle.errors import LivestyleError
from livestyle.files.formats.limits import as_text
from livestyle.files.formats.midi import LYRIC
from livestyle.files.song.reading import read_melodies, read_tunes
from livestyle.music.meter import Meter


@pytest.fixture
def read(tmp_path):
    def read(body, key="C", head="M:4/4\nL:1/4"):
        return read_melodies(saved(tmp_path / "a.abc", f"X:1\nT:Air\n{head}\nK:{key}\n{body}\n"))

    return read


@pytest.mark.parametrize(
    ("key", "body", "pitches"),
    [
        ("D", "F =F F f | F", [66, 65, 65, 77, 66]),
        ("C", "~^c c [^dG] d | ^^C C __E E", [73, 73, 75, 75, 62, 62, 62, 62]),
        ("C", "C3 ^F- | F F", [60, 66, 65]),
        ("A Mixolydian", "f c g", [78, 73, 79]),
        ("Bbm", "G D C", [66, 61, 60]),
        ("Bloc", "F C", [65, 60]),
        ("G middle=d", "F B", [66, 71]),
        ("Dphr ^f", "E F", [63, 66]),
        ("HP", "f c g", [78, 73, 79]),
        ("C", "F [K:G] F\nK:F\nB F", [65, 66, 70, 65]),
        ("C", "C, c' C,, c''", [48, 84, 36, 96]),
        ("C octave=-1", "c [K:C clef=treble-8 octave=0 transpose=2] c", [60, 62]),
        ("B♭", "B e", [70, 75]),
        ("F♯ minor", "G D", [68, 62]),
        ("E flat major", "A D", [68, 62]),
        ("D", "F [K:bass3] F [K:alto1] G [K:clef=F4] F [K:baritone] G", [66, 66, 67, 66, 67]),
        ("D", "[K:^g] F G [K:D exp _b] F B [K:none] B", [66, 68, 65, 70, 71]),
        ("Dmaj=c", "F c", [66, 72]),
        ("C", "“Am”c’ ”G”d\xa0e", [84, 74, 76]),
        ("C\n%%MIDI transpose -12", "c\n%%MIDI rtranspose 2\nc [I:MIDI=transpose 0] c", [60, 62, 72]),
        ("C\n%%propagate-accidentals not", "^F F f", [66, 65, 77]),
        ("C\nI:propagate-accidentals octave", "^F F f", [66, 66, 77]),
        ("C", '[!p!C"Am"E] "[K:D]" F', [64, 65]),
        ("C", "+f+ +CEG+ !D.C. al fine! A", [67, 69]),
    ],
)
def test_pitches(read, key, body, pitches):
    assert read(body, key)[0].pitches.tolist() == pitches


@pytest.mark.parametrize(
    ("body", "ticks"),
    [
        ('"Am"HA !trill!B {gfe}Tc "^a|b"u.d | % e\nw: la la\n', [0, 12, 24, 36]),
        ("(A>.B) (c<d) | A->A B2 |", [0, 18, 24, 30, 48, 72]),
        ("(3A/B/c/ d [L:1/8] ef g2 |", [0, 4, 8, 12, 24, 30, 36]),
        ("(3::2AB/ c (3:2:4A/B/c/4d/4 e |", [0, 8, 12, 24, 28, 32, 34, 36]),
        ("[CE]2 [D/F/]>G/ [E-c][Ed] A>>B", [0, 24, 33, 36, 48, 60, 81]),
        ("A x B y z | Z2 | c4 |", [0, 24, 144]),
        ("A4 & c4 | B4 |", [0, 48]),
        ("A | B4 | c3 :: d | e4 | f3 :|", [36, 48, 96, 132, 144, 192]),
        ("|: A | B4 |1 c3 :|2 d4 || e | f4 |]", [36, 48, 96, 144, 228, 240]),
        ("A4 |[1,3 B2 :|[2 c2 |] d4 |", [0, 48, 96, 144]),
        ("A4 &\\\n(3:2:3F2G2A2 | B4 |", [0, 48]),
        ("(& A4 | B4 & F4 | G4 &) | c4 |", [0, 48, 96]),
        ("A4 |\n%%begintext\nA bad | cab\n%%endtext\nB4 |", [0, 48]),
        ("A4 |\nPlay the second part faster\nB4 |", [0, 48]),
        ("A4 |\n\nAlternative: |gfed|\n|cBAG|", [0]),
        ("A4 |]\n\ngfed |", [0]),
        ("A4 |\n\nB4 |", [0, 48]),
        ("A4 B4 | c4 |\n\nA bad edge case faded", [0, 48, 96]),
    ],
)
def test_rhythms(read, body, ticks):
    assert read(body)[0].onset_ticks.tolist() == ticks


def test_meters_change_and_a_long_bar_moves_no_other(read):
    melodies = read("A4 | B5 | c4 |[M:6/8] d3 |")
    assert [(str(m.meter), m.onset_ticks[0]) for m in melodies] == [
        ("4/4", 0),
        ("5/4", 0),
        ("4/4", 0),
        ("6/8", 0),
    ]


def test_a_tune_with_no_meter_has_no_bar_lines(read):
    (melody,) = read("ABc | de |", head="")
    assert (melody.metrical, melody.onset_ticks.tolist()) == (False, [0, 6, 12, 18, 24])


def test_voices_are_parts(read):
    (melody,) = read("[V:2] C,2 G,2 |\n[V:1] c d e f |\n[V:2] C,4 |\n[V:1] g4 |", head="M:C\nL:1/4\nV:1\nV:2")
    assert on_grid(melody) == [(72, 0), (74, 12), (76, 24), (77, 36), (79, 48)]


BOOK = "M:6/8\n\nX:1\nT:Café\nQ:3/8=100\nK:G\nGAB c2d|\n\nX:1\nT:Lost\nGAB\n\nX:3\nK:D\nDEF G2A|\n"


@pytest.mark.parametrize(
    "data",
    [
        BOOK.encode(),
        BOOK.encode("utf-16"),
        BOOK.replace("\n", "\r\n").encode("utf-8-sig"),
        BOOK.replace("\n", "\r").encode("latin-1"),
    ],
)
def test_every_tune_of_a_book_is_read_and_a_bad_one_reported(tmp_path, data):
    book = read_tunes(saved(tmp_path / "a.ABC", data))
    melodies = [tune.melodies()[0] for tune in book.tunes]
    assert [(m.meter, m.pitches[0], len(m)) for m in melodies] == [(Meter(6, 8), 67, 5), (Meter(6, 8), 62, 5)]
    assert book.tunes[0].clock.time_ns(1.5) == 600_000_000
    assert book.skipped == ["tune 2 (Lost) has no K: line, which must come before the notes"]


def test_a_meter_below_the_key_is_for_every_voice(read):
    assert read("M:3/4\nV:1\nc d e |\nV:2\nC,3 |")[0].meter == Meter(3, 4)


def test_a_first_tune_without_its_number_is_read(tmp_path):
    assert len(read_tunes(saved(tmp_path / "a.abc", "T:One\nK:C\nAB|\n\nX:2\nK:C\ncd|\n")).tunes) == 2


def test_the_first_verse_is_kept(tmp_path):
    text = "X:1\nM:C\nL:1/4\nK:C\nC D z E | F G A B | c4 |\nw: A-ve_ of~the | end\nw: no no\n"
    words = read_tunes(saved(tmp_path / "a.abc", text)).tunes[0].score.events(LYRIC)
    assert words == [(0, b"A"), (960, b"ve "), (4 * 960, b"of the "), (8 * 960, b"end ")]


def test_an_additive_meter(read):
    assert read("A2B2c3|", head="M:(2+2+3)/8")[0].meter == Meter(7, 8)


def test_an_endless_bar_is_refused(read):
    with pytest.raises(LivestyleError, match="cannot play in"):
        read("A", head="M:99999999/4")


def test_endless_rests_are_refused(read):
    with pytest.raises(LivestyleError, match="bars"):
        read("A4 | Z99999999 | B4")


def test_only_the_meter_of_the_header_sets_the_unit_length(read):
    assert read("M:2/4\nAB", head="M:4/4")[0].onset_ticks.tolist() == [0, 6]
    assert read("M:4/4\nAB", head="M:2/4")[0].onset_ticks.tolist() == [0, 3]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Grü-ße", "utf-8"),
        ("Grü-ße", "latin-1"),
        ("Grü-ße", "utf-16"),
        (r"Gr\"u-\sse", "ascii"),
        ("Gr&uuml;-\n+:ße", "cp1252"),
    ],
)
def test_words_keep_their_accents(tmp_path, words, encoding):
    song, _ = played(saved(tmp_path / "a.abc", f"X:1\nM:C\nK:C\nCD|\nw:{words}\n".encode(encoding)))
    assert [text.decode() for _, text in song.score.events(LYRIC)] == ["Grü", "ße "]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("K:H\nABcd|", "K:H"),
        ("M:waltz\nABcd|", "M:waltz"),
        ("L:eighth\nABcd|", "L:eighth"),
        ("Q:120\nABcd|", "Q:120"),
        ("m:~G2 = GA\nABcd|", "m:~G2"),
        ("V:1 shift=CD\nABcd|", "shift=CD"),
        ("%%transpose 2\nABcd|", "transpose 2"),
        ("ABc#d|", "'#' in bar 1"),
        ("!8va(!ABcd|", "8va"),
        ("^/ABcd|", "microtones"),
        ("{g}ABcd|", "grace notes"),
        ("ABcd & EFGA|", "&"),
        ('"G7/X"ABcd|', "G7/X"),
        ("|:ABcd|", "no end"),
        ("ABcd!D.S.!|", "no segno"),
        ("ABcd|\n\nOr else: |gfed|", "taken for text"),
    ],
)
def test_whatever_may_change_the_notes_and_is_not_followed_is_said(tmp_path, body, said):
    song, _ = played(saved(tmp_path / "a.abc", f"X:1\nM:C\nL:1/4\nK:C\n{body}\n"))
    assert said in song.remarks[0]


def test_a_tune_that_is_wholly_understood_gets_no_remark(tmp_path):
    body = '%%MIDI program 40\n|:"G"!p!(AB) .cu`d y|"^slow"!fermata!e4 :|$\\\nf2-f2|]'
    song, _ = played(saved(tmp_path / "a.abc", f'X:1\nM:C\nL:1/4\nQ:"Air"\nK:G clef=treble\n{body}\n'))
    assert song.remarks == ()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "text", ["X:1\nK:C\nAéB|\n", "é", "“Am”c’|" + "~^_=,|" * 50 + "Ó à ø", "X:1\nT:Ó\n" + "AB|" * 999]
)
def test_text_that_looks_unlike_prose_is_still_decoded(text, encoding):
    assert as_text(text.encode(encoding)) == text


def test_a_tune_saved_with_doubled_line_ends_is_read_whole(tmp_path):
    text = "X:1\nM:C\nL:1/1\nK:C\nC|]\nD|]\nOr else | see page 3\n".replace("\n", "\r\r\n")
    assert read_melodies(saved(tmp_path / "a.abc", text))[0].pitches.tolist() == [60, 62]
