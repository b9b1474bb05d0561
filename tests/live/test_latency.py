"""JACK is told of the delay only where a DAW that made up for it would be right."""

import os
import subprocess

import pytest
from support.jack import PERIOD, RATE, Livestyle, wait_until
from support.stage import Stage

from livestyle.engine.time.clocks import Transport
from livestyle.engine.time.delay import Delay
from livestyle.live.latency import Latency
from livestyle.music.meter import Meter


def seconds(*transports, **setup):
    stage, latency = Stage(**setup).until(0), Latency()
    for where in transports:
        latency.hear(where)
    delay_ns = latency.delay_ns(stage.engine.setup, stage.status)
    return None if delay_ns is None else delay_ns / 1e9


def waltz(rolling, quarter_ns):
    return Transport(rolling, 0, 1, 0, Meter(3, 4), quarter_ns)


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        ({}, 2),
        ({"delay": Delay.parse("2bars"), "bpm": 60, "meter": Meter(6, 8)}, 4),
        ({"mode": "instant", "thru": True}, 0),
        *(({"delay": Delay.parse(text)}, None) for text in ("1beat", "loop")),
        *(({switch: True}, None) for switch in ("thru", "click", "send_clock")),
        *(({"clock": clock}, None) for clock in ("follow", "midi", "link")),
        ({"mode": "trade"}, None),
    ],
)
def test_only_a_fixed_delay_of_everything_is_latency(setup, expected):
    assert seconds(**setup) == expected


def test_a_time_masters_bar_counts_before_it_rolls_unless_the_song_changes_tempo():
    assert seconds(waltz(False, 5e8), waltz(False, 4e8), waltz(True, 4e8)) == 1.2
    assert seconds(waltz(False, 4e8), clock="internal") == 2
    assert seconds(waltz(False, None)) is None
    assert seconds(waltz(True, 5e8), waltz(True, 4e8), waltz(False, 4e8)) is None


def test_jack_shows_it_on_both_ports_and_follows_a_change(jack, tmp_path):
    def shown(frames):
        listing = subprocess.run(["jack_lsp", "-l", "livestyle"], env=os.environ | jack, capture_output=True)
        return all(
            f"{kind} latency = [ {frames} {frames} ]".encode() in listing.stdout
            for kind in ("playback", "capture")
        )

    (rig := tmp_path / "rig.yaml").write_text("bank: jig")
    with Livestyle(jack, "--config", rig):
        wait_until(lambda: shown(2 * RATE))
        rig.write_text("bank: jig\ndelay: 0")
        wait_until(lambda: shown(PERIOD))
