import io
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageColor

from livestyle.ui import palette
from livestyle.ui.reports.audio import Sounded
from livestyle.ui.reports.roll import MAX_BARS, Lane, render_png, render_svg

LANES = [
    Lane("played", [Sounded(60, 80, 0, 1), Sounded(67, 80, 1, 3)]),
    Lane("jig", [Sounded(62, 80, 0, 0.5), Sounded(64, 80, 0.5, 1), Sounded(65, 80, 1, 2)]),
]


def boxes(svg, colour):
    found = ElementTree.fromstring(svg).findall(f"{{*}}rect[@fill='{colour}']")
    return [{side: float(box.get(side)) for side in ("x", "y", "width", "height")} for box in found]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall("{*}text")]


def test_later_is_further_right_higher_is_higher_and_the_original_is_ghosted():
    svg = render_svg(LANES, [0, 2, 4])
    low, high = boxes(svg, palette.PLAYED)
    assert high["x"] > low["x"] and high["y"] < low["y"]
    assert high["width"] == pytest.approx(2 * low["width"], rel=0.02)
    assert len(boxes(svg, palette.RESTYLED)) == 3
    assert [box["x"] for box in boxes(svg, palette.GHOST)] == [low["x"], high["x"]]


def test_the_png_has_the_notes_where_the_svg_does():
    image = Image.open(io.BytesIO(render_png(LANES, [0, 2, 4])))
    for box in boxes(render_svg(LANES, [0, 2, 4]), palette.RESTYLED):
        middle = (box["x"] + box["width"] // 2, box["y"] + box["height"] // 2)
        assert image.getpixel(middle) == ImageColor.getrgb(palette.RESTYLED)


def test_only_a_note_held_over_the_end_of_a_system_is_drawn_twice():
    lane = Lane("tune", [Sounded(60, 80, 7, 8), Sounded(62, 80, 7.5, 8.5), Sounded(64, 80, 8, 9)])
    assert len(boxes(render_svg([lane], range(17)), palette.RESTYLED)) == 4


def test_names_stay_text():
    svg = render_svg([Lane("<script>&", [])], [0, 1], title="</text>\x1b[2J")
    assert {"<script>&", "</text>\\x1b[2J"} <= set(texts(svg))


def test_a_long_piece_is_cut_and_says_so():
    svg = render_svg([Lane("tune", [Sounded(60, 80, at, at + 1) for at in range(1000)])], range(1001))
    assert len(boxes(svg, palette.RESTYLED)) == MAX_BARS
    assert f"first {MAX_BARS} of 1000 bars" in texts(svg)[0]


@pytest.mark.parametrize("lines", [[], [0], [0, 0.001, 100]])
def test_extremes_still_draw(lines):
    lane = Lane("jīg 曲", [Sounded(0, 1, -1, 0), Sounded(127, 1, 0, 0)])
    assert Image.open(io.BytesIO(render_png([lane], lines))).width == 1200
