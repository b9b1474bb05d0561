"""Ableton Link. The real library runs only inside a network namespace; the rest use a stand-in."""

import importlib.util
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pytest
from support.link_peer import FIRST_BPM, OUR_BPM, SECOND_BPM, UNSHARE, measure

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.live.link import LinkClock
from livestyle.live.reload import Planner
from livestyle.music.meter import Meter


def test_two_peers_share_tempo_and_bar_lines_through_a_change():
    if not (importlib.util.find_spec("link") and shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("Link needs the extra `link`, and the programs unshare and ip")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no network namespace, and Link must not reach a real network")
    found = measure("none")
    assert found["errors_ms"] == pytest.approx([0] * 4, abs=1)
    assert found["tempos"][-3:] == [FIRST_BPM, SECOND_BPM, OUR_BPM]
    assert "Link has 1 other program" in found["notices"]


def test_only_clock_link_asks_for_the_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "link", None)
    Planner(None, {"clock": "auto"})
    with pytest.raises(LivestyleError, match="pip install LinkPython-extern"):
        Planner(None, {"clock": "link"})


def test_bar_numbers_go_only_forward_through_a_join_and_a_change_of_meter(monkeypatch):
    world = SimpleNamespace(micros=0, beats=1.0)
    peer = mock.Mock(numPeers=lambda: 0, clock=lambda: SimpleNamespace(micros=lambda: world.micros))
    peer.captureAppSessionState.return_value = SimpleNamespace(
        tempo=lambda: 120, phaseAtTime=lambda micros, quantum: (world.beats + micros / 5e5) % quantum
    )
    monkeypatch.setitem(sys.modules, "link", SimpleNamespace(Link=lambda bpm: peer))
    setup = Setup(clock="link")
    clock = LinkClock(setup, lambda: world.micros * 1000, print)

    def read(seconds, setup):
        world.micros = seconds * 10**6
        where = clock.read(seconds * 10**9, setup)
        return where and pytest.approx(divmod(where.bar_quarters, setup.meter.bar_quarters))

    assert [read(0, setup), read(10, setup)] == [(0, 1), None]
    world.beats = 0.5  # the session that we have joined is half a beat behind
    assert read(10, setup) == (6, 0.5)
    assert read(10, replace(setup, meter=Meter(3, 4))) == (6, 2.5)
    assert peer.enabled is True
    clock.close()
    assert peer.enabled is False
