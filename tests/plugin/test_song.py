"""From a host's rounded and late reports to exact marks."""

from math import nan

import pytest

from livestyle.music.timeline import SECOND_NS
from livestyle.plugin.song import Report, Song


def report(seconds, quarters, bpm=120, bar_start=nan, meter=(4, 4), loop=(nan, nan)):
    return Report(True, seconds, round(quarters * 1920) / 1920, bar_start, bpm, *meter, *loop)


def heard(*reports):
    """Returns the song, and the time in seconds from which each report changed it."""
    song = Song()
    changes = [song.hear(round(seconds * SECOND_NS), told) for seconds, told in reports]
    return song, [change and round(change / SECOND_NS, 6) for change in changes]


def test_positions_rounded_to_ticks_are_no_news():
    song, changes = heard(*((at, report(3 + at, (3 + at) * 97 / 60, 97)) for at in (0, 0.0213, 7.77)))
    assert changes == [0, None, None]
    assert song.mark_at(0).quarters == pytest.approx(3 * 97 / 60, abs=1e-9)


def test_a_meter_change_goes_back_to_its_bar_line_whatever_the_host_counts_from():
    # LV2 gives the bar's number, which at three quarters a bar would put bar 3 at quarter 6.
    song, changes = heard(
        (0, report(0, 0, bar_start=0)), (4.02, report(4.02, 6.04, bar_start=6, meter=(3, 4)))
    )
    assert changes == [0, 4]
    assert song.mark_at(7 * SECOND_NS).at(7 * SECOND_NS).bars == pytest.approx(5)


@pytest.mark.parametrize("loop", [(nan, nan), (0.04, 8.04)], ids=["unannounced", "guessed"])
def test_a_wrap_that_is_seen_late_goes_back_to_the_beat(loop):
    song, changes = heard((0, report(0, 0)), (4.02, report(0.02, 0.04, loop=loop)))
    assert changes == [0, 4]
    wraps = [mark.time_ns / SECOND_NS for mark in song.between(1, 13 * SECOND_NS)]
    assert wraps == pytest.approx([4] if loop[0] is nan else [4, 8, 12])


def test_an_announced_wrap_is_no_news_but_playing_past_it_is():
    looping = (0, report(0, 0, loop=(0, 8)))
    assert heard(looping, (4.01, report(0.01, 0.02, loop=(0, 8))))[1] == [0, None]
    song, changes = heard(looping, (4.01, report(4.01, 8.02, loop=(0, 8))))
    assert changes == [0, 4]
    assert not [mark for mark in song.between(1, 20 * SECOND_NS) if mark.fresh]
