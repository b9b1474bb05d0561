"""Connecting by name, on a real server."""

import json
import os
import subprocess
import sys

from support.jack import Livestyle, Player, attacks, hanging, note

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


def test_ports_lists_them(jack):
    command = [sys.executable, "-P", "-m", "livestyle", "ports", "--json"]
    with Player(jack, name="Clavier é"):
        result = subprocess.run(command, env=os.environ | jack, capture_output=True, check=True)
    survey = json.loads(result.stdout.splitlines()[0])
    assert (survey["inputs"], survey["outputs"]) == (["Clavier é:out"], ["Clavier é-ears:in0"])
    assert result.stderr == b""


def test_with_no_midi_system_it_refuses_unless_there_is_a_page(tmp_path):
    (tmp_path / "rtmidi.py").write_text("raise ModuleNotFoundError")
    env = NO_SERVER | {"PYTHONPATH": str(tmp_path)}
    with Livestyle(env, ready=False) as daemon:
        assert daemon.wait() == 1 and len(daemon.errors.splitlines()) == 2
        assert "pip install python-rtmidi" in daemon.errors and "run --web" in daemon.errors
    with Livestyle(env, "--web", 0) as daemon:
        assert daemon.ready["in"] is None and daemon.ready["web"].startswith("http://")
        daemon.notice("no MIDI system")
        assert daemon.stop() == 0
