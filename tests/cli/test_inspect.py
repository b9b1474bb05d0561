import re
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from livestyle.cli.inspect import command
from livestyle.errors import LivestyleError
from livestyle.files.config.presets import load_preset


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inspect(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_words_and_a_page_that_needs_nothing_else(tmp_path):
    words = inspect("reel")
    model = load_preset("reel").model
    assert re.search(r"1 +\d+%  major .*eighths", words)
    assert f"{model.automata.sdfa.state_count} states" in words
    assert re.search(r"Nearest styles.*\n.*hornpipe", words)
    page = Page(tmp_path / "livestyle-reel.html")
    assert sum(a.get("role") == "img" for _, a in page.tags) == 3 * len(model.mixture.components)
    assert not [tag for tag, a in page.tags if tag == "script" or {"src", "href"} & a.keys()]
    assert "from hornpipe" in page.text


@pytest.mark.parametrize(
    ("style", "words"),
    [("gregorian", "no pulse"), ("jazz-jig", "A blend"), ("enka-scale", "scale 1 2 b3 5 b6")],
)
def test_styles_of_every_kind(tmp_path, style, words):
    assert words in inspect(style, "--against", "pop", "-o", "pages/it.html")
    page = Page(tmp_path / "pages/it.html")
    assert words in page.text and "from pop" in page.text
    assert not [value for _, a in page.tags for value in a.values() if "nan" in value]


def test_a_varied_style_has_figures_that_can_be_told_apart():
    rows = re.findall(r"([\d.]+)% +([\d.]+)%  (.*) (beats|semitones)", inspect("jazz"))
    assert [unit for *_, unit in rows] == ["beats"] * 4 + ["semitones"] * 4
    assert min(float(share) for share, *_ in rows) > 1 and len({share for share, *_ in rows}) > 4
    share, usual = re.search(r"([\d.]+)% +([\d.]+)%  ⅓ ⅓ ⅓ beats", inspect("jig")).groups()
    assert float(share) > 3 * float(usual)


def test_names_are_text_and_never_markup(tmp_path, user_presets):
    markup = "</title></style><script>alert(1)</script>"
    name = "a&amp;b' onload='x"
    (user_presets / f"{name}.yaml").write_text(
        f'extends: jig\ndescription: "{markup}\\e[2J"\nsource: {markup}'
    )
    words = inspect(name, "--against", name, "-o", "it.html")
    page = Page(tmp_path / "it.html")
    assert "\\x1b[2J" in words and "\x1b" not in words
    assert page.text.count(markup) == 2 and f"from {name}" in page.text
    assert not [tag for tag, a in page.tags if tag == "script" or "onload" in a]


def test_the_page_cannot_be_written_over_a_preset(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: jig")
    with pytest.raises(LivestyleError, match=r"ending in \.html"):
        inspect("mine.yaml", "-o", "mine.yaml")
    assert (tmp_path / "mine.yaml").read_text() == "extends: jig"
