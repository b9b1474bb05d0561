import os

import pytest

from livestyle.errors import LivestyleError
from livestyle.files.config.settings import MAX_BYTES, read_settings


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "réglages.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_settings(path, 1).fields(["a", "b", "count-in"])

    return read


@pytest.mark.parametrize("text", ["6:8", "no", "off", "null", "~", "1e-3", "010", "2024-01-02"])
def test_values_stay_as_they_were_typed(read, text):
    assert read(f"a: {text}")["a"].text() == text


@pytest.mark.parametrize(
    ("text", "number"), [("1e-3", 0.001), ("010", 10), ("50%", 0.5), ("'2'", 2), ("−1", -1)]
)
def test_numbers(read, text, number):
    assert read(f"a: {text}")["a"].number(-10, 10) == number


@pytest.mark.parametrize("text", ["nan", ".nan", "inf", "11", "0,5", "yes", "[1]", ""])
def test_what_is_no_number_in_range_is_refused_with_its_line(read, text):
    with pytest.raises(LivestyleError, match=r"réglages\.yaml, line 2: a: "):
        read(f"b: 1\na: {text}")["a"].number(0, 10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_way_of_saving_gives_the_same(read, encoding, newline):
    found = read(newline.join(["---", "A: Flûte  ", "", "Count_In:\xa02", ""]).encode(encoding))
    assert (found["a"].text(), found["count-in"].integer(0, 9), found["count-in"].line) == ("Flûte", 2, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\ncount-inn: 2", "line 2: count-inn: there is no such setting; did you mean count-in?"),
        ("a: 1\nb: 2\na: 3", "line 3: a: already set on line 1"),
        ("count-in: 1\nCount In: 3", "line 2: Count In: already set on line 1"),
        ("a: 1\nb: [x, y\n\n\n", "line 2: not valid YAML"),
        ("a: 1\nb: 'x\n\n\n", "line 2: not valid YAML"),
        ("a: 1\ncoun", "line 2: not valid YAML"),
        ("a:\n\t- x", "line 2: .*not tabs"),
        ("a:1", "line 1: .*space after each colon"),
        ("", "is empty"),
        ("# only this\n---\n", "is empty"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: *x", "line 1: .*no anchor"),
        ("a: &x [*x]", "line 1: .*no anchor"),
        ("[a]: 1", "line 1: expected one value"),
        ("format: 2\nnew: 1", "line 1: format: 2 is newer .* upgrade"),
        (b"a: 1\nb: fl\xfbte", "line 2: .*save it as UTF-8"),
        (b"a: 1\n\0\0\0\0", "line 2: "),
        pytest.param("a: " + "[" * 100_000, "nest", id="deep"),
        ("a: " + "[" * 20 + "]" * 20, "nested more than"),
        pytest.param("#" * (MAX_BYTES + 1), "larger than the limit", id="large"),
    ],
)
def test_mistakes_are_named(read, content, message):
    with pytest.raises(LivestyleError, match=rf"réglages\.yaml.*{message}"):
        read(content)


def test_aliases_and_merges_work(read):
    found = read("a: &pedal {x: 1, y: 2}\nb: {<<: *pedal, y: 3}")
    assert {node.name: node.text() for node in found["b"].entries()} == {"x": "1", "y": "3"}


def test_aliases_cannot_multiply_without_limit(read):
    lines = ["k0: &k0 [x, x]", *(f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]" for n in range(1, 60))]
    with pytest.raises(LivestyleError, match="aliases repeat"):
        read("\n".join(lines))


def test_tags_run_nothing(read, tmp_path):
    found = read(f"a: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert found["a"].items()[0].text().endswith("made")
    assert not (tmp_path / "made").exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    with pytest.raises(LivestyleError, match="is not a file"):
        read_settings(tmp_path / "pipe.yaml", 1)
