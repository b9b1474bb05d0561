import re

import numpy as np

from livestyle.files.config.presets import load_preset
from livestyle.ui.reports.inspect_plots import heat_map, pitch_circle, rhythm_circle


def commonest(style):
    return load_preset(style).model.mixture.components[0]


def titles(plot, shape):
    return [mark.findtext("title") for mark in plot.iter(shape) if len(mark)]


def test_a_band_runs_from_its_degree_to_the_next_clockwise_from_the_top():
    bands = {
        band.findtext("title").split(":")[0]: band for band in pitch_circle(commonest("chorale")).iter("path")
    }
    numbers = [float(number) for number in re.findall(r"-?[\d.]+", bands["2 to 1"].get("d"))]
    leaves, arrives = complex(*numbers[:2]) + complex(*numbers[8:]), complex(*numbers[4:6])
    assert [round(np.angle(point * 1j, deg=True)) for point in (leaves, arrives)] == [60, 0]
    assert (bands["2 to 1"].get("class"), bands["1 to 2"].get("class")) == ("down", "up")


def test_a_jig_steps_in_thirds_of_a_beat_and_a_chorale_in_beats():
    assert all(re.search("[⅓⅔]", title) for title in titles(rhythm_circle(commonest("jig")), "path")[:8])
    assert re.match(r"beat \d to beat \d:", titles(rhythm_circle(commonest("chorale")), "path")[0])


def test_the_heat_map_has_this_style_up_and_the_other_across():
    probabilities = np.zeros((12, 12))
    probabilities[3, 11] = 1
    cells = list(heat_map(probabilities, commonest("jig"), commonest("jig")).iter("rect"))
    bright = max(cells, key=lambda cell: float(cell.get("fill-opacity")))
    assert bright.findtext("title") == "♭3 here stands for 7 there: 100%"
    assert sum(int(cell.get("x")) < int(bright.get("x")) for cell in cells) == 11 * 12
    assert sum(int(cell.get("y")) > int(bright.get("y")) for cell in cells) == 3 * 12
