import pytest
from support.midi_files import on_grid, read_events, read_onsets, saved

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import midi_bytes
from livestyle.files.song.reading import read_tunes
from livestyle.music.meter import Meter


def kern(text):
    """With spaces for tabs, commas for spaces and semicolons for line ends."""
    return text.translate(str.maketrans(" ,;", "\t \n"))


DUET = kern("**kern **kern;*M3/4 *M3/4;4r 4d;=1 =1;2.GG [2.g;=2 =2;2.DD 4g];. 8qb;. 4f#;. 4a;== ==;*- *-;")


@pytest.fixture
def read(tmp_path):
    return lambda content: read_tunes(saved(tmp_path / "a.krn", content))


@pytest.mark.parametrize("content", [DUET, DUET.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_melody_is_read_as_written(read, content):
    (melody,) = read(content).tunes[0].melodies()
    assert (melody.meter, on_grid(melody)) == (Meter(3, 4), [(62, 24), (67, 36), (66, 84), (69, 96)])
    assert melody.length_ticks.tolist() == [12, 48, 12, 12]


def test_a_spine_that_splits_twice_keeps_every_note(read):
    text = "**kern **dynam;*M4/4 *;*^ *;* *^ *;2cc 4e 1C p;. . . <;. 4f . .;* *v *v *;3%2dd,bb- 4.g .;"
    data = midi_bytes(read(kern(text + "*v *v *;*- *-;")).tunes[0].score)
    assert read_onsets(data) == [(48, 0), (64, 0), (72, 0), (65, 1), (67, 2), (74, 2), (82, 2)]


def test_words_and_tempo_are_kept(read):
    text = "**kern **text **text;*M2/4 * *;*MM60 * *;4c A- no;8d . .;8e -men no;*- *- *-"
    (track,) = read_events(midi_bytes(read(kern(text)).tunes[0].score))
    assert [(at, m.text) for at, m in track if m.type == "lyrics"] == [(0, "A"), (1.5, "men ")]
    assert [m.tempo for _, m in track if m.type == "set_tempo"] == [1_000_000]


def test_every_piece_of_a_file_is_read(read):
    book = read(f"!!!OTL: Kyrie\n{DUET}!!!OTL: Gloria\n{DUET}!!!RDF**kern: > = above\n")
    assert [tune.label for tune in book.tunes] == ["tune 1 (Kyrie)", "tune 2 (Gloria)"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("hello", r"no \*\*kern"),
        (DUET[: DUET.index("=2")], "cut short"),
        (DUET.replace(".\t4f#", "4f#"), "columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, content, cause):
    with pytest.raises(LivestyleError, match=f"a.krn: .*{cause}"):
        read(content)
