"""Connecting by name, on a real server."""

import json
import os
import subprocess
import sys

import pytest
from support.jack import RATE, Livestyle, Player, attacks, hanging, note, tune_messages

from livestyle.music.tunes import REEL

NO_SERVER = {"JACK_DEFAULT_SERVER": "livestyle-none"}


def test_an_unplugged_keyboard_is_released_shown_and_found_again(jack, backend):
    held = [(seconds / 4, data) for seconds in range(240) for data in (b"\xb0\x40\x7f", b"\x90\x3c\x50")]
    with (
        Player(jack, name="synth") as synth,
        Player(jack, held, name="Keyboard") as keyboard,
        Livestyle(
            jack, *backend, "--in", "keyb", "--out", "synth", "--mode", "instant", "--amount", 0
        ) as daemon,
    ):
        synth.until(lambda: hanging(synth.heard()) == {(0, 60), (0, "pedal")})
        keyboard.stop()
        daemon.notice("Keyboard:out is unplugged")
        synth.until(lambda: not hanging(synth.heard()))
        with Player(jack, [m for n in range(240) for m in note(n / 4, 72, 0.1)], name="Keyboard"):
            daemon.notice("connected to Keyboard:out")
            synth.until(lambda: attacks(synth.heard())[-1][1][1] == 72)


def test_a_missing_port_is_refused_with_those_that_exist(jack, tmp_path):
    arguments = "--in", "piano", "--record", tmp_path / "take.mid"
    with Player(jack, name="Keyboard"), Livestyle(jack, *arguments, ready=False) as daemon:
        assert daemon.wait() == 1 and not daemon.lines and not list(tmp_path.iterdir())
        assert "'piano'" in daemon.errors and "Keyboard:out" in daemon.errors
        assert len(daemon.errors.splitlines()) <= 2


def test_a_second_daemon_has_ports_of_its_own_name_and_a_name_in_use_is_refused(jack, backend):
    with Livestyle(jack, *backend, "--name", "bass") as daemon:
        assert daemon.ready["in"] == "bass:in" and daemon.ready["out"].startswith("bass")
        with Livestyle(jack, *backend, "--name", "bass", ready=False) as twin:
            assert twin.wait() == 1 and "already called bass" in twin.errors


def test_ports_lists_them(jack):
    command = [sys.executable, "-P", "-m", "livestyle", "ports", "--json"]
    with Player(jack, name="Clavier é"):
        result = subprocess.run(command, env=os.environ | jack, capture_output=True, check=True)
    survey = json.loads(result.stdout.splitlines()[0])
    assert (survey["inputs"], survey["outputs"]) == (["Clavier é:out"], ["Clavier é-ears:in0"])
    assert result.stderr == b""


def test_with_no_midi_system_it_refuses_unless_there_is_a_page(tmp_path):
    (tmp_path / "rtmidi.py").write_text("raise ModuleNotFoundError")
    with Livestyle(NO_SERVER, ready=False, first_on_path=tmp_path) as daemon:
        assert daemon.wait() == 1 and len(daemon.errors.splitlines()) == 2
        assert "pip install python-rtmidi" in daemon.errors and "run --web" in daemon.errors
    with Livestyle(NO_SERVER, "--web", 0, first_on_path=tmp_path) as daemon:
        assert daemon.ready["in"] is None and daemon.ready["web"].startswith("http://")
        daemon.notice("no MIDI system")
        assert daemon.stop() == 0 or sys.platform == "win32"  # where terminating a process kills it


def test_a_player_that_leaves_at_once_with_a_key_down_leaves_no_note(jack):
    with (
        Livestyle(jack, "--mode", "instant", "--amount", 0),
        Player(jack, sources=["livestyle:out"], name="synth") as synth,
    ):
        with Player(jack, [(0, b"\x90\x3c\x50")], ["livestyle:in"]):
            synth.until(synth.heard)
        synth.until(lambda: not hanging(synth.heard()))


def test_our_own_output_coming_back_is_named_and_dies_out(jack):
    with Livestyle(jack, "--style", "jig") as daemon:
        subprocess.run(["jack_connect", "livestyle:out", "livestyle:in"], env=os.environ | jack, check=True)
        messages = tune_messages(REEL.melody, 120, bars=4)
        with Player(
            jack, messages, ["livestyle:in"], ["livestyle:out"], seconds=40, freewheel=True
        ) as player:
            heard = player.finish()
        daemon.notice("coming back")
    assert heard[-1].frame < 20 * RATE and not hanging(heard)


@pytest.mark.parametrize("named", [[], ["--in", "keyboard"]])
def test_an_unended_sysex_holds_back_no_release(jack, backend, named):
    broken = [(0, b"\x90\x3c\x50"), (0.1, b"\xf0\x01\x02"), (0.2, b"\x80\x3c\x00")]
    with (
        Player(jack, name="keyboard"),
        Livestyle(jack, *backend, *named, "--mode", "instant", "--amount", 0) as daemon,
    ):
        target = "livestyle-link:input" if named and "rtmidi" in backend else daemon.ready["in"]
        with Player(jack, broken, [target], [daemon.ready["out"]]) as player:
            player.until(lambda: len(player.heard()) == 2 and not hanging(player.heard()), 10)


def test_only_a_source_that_plays_into_us_counts_as_gone(jack, backend):
    with Livestyle(jack, *backend) as daemon:
        with Player(jack, name="bystander"), Player(jack, note(0, 60, 0.1), [daemon.ready["in"]]):
            daemon.event("beat", lambda beat: beat["beat"] == 2)
        daemon.notice("player:out has gone")
        daemon.stop()
    assert not [notice for notice in daemon.events("notice") if "bystander" in notice["text"]]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_servers_shared_memory_is_not_held(jack, backend):
    with Livestyle(jack, *backend) as daemon:
        shared = [area.rss for area in daemon.worker.memory_maps() if area.path.startswith("/dev/shm/jack")]
    assert 0 < sum(shared) < 20e6
