"""However it ends, no note hangs, no process stays, and the take is there."""

import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import mido
import pytest
from support.jack import Livestyle, Player, attacks, hanging, is_gone, note, wait_until

HELD = [(0, b"\xb0\x40\x7f"), (0, b"\x90\x3c\x50"), (0.3, b"\x91\x43\x50")]
HELD_AGAIN = [(at + seconds, data) for seconds in range(60) for at, data in HELD]
QUICK = ["--amount", 0, "--bpm", 400, "--meter", "2/4"]


@contextmanager
def sounding(jack, ports=("livestyle:in", "livestyle:out")):
    """Two notes and the pedal are down at the output. Afterwards, they must not be."""
    with Player(jack, HELD, ports[:1], ports[1:]) as player:
        player.until(lambda: len(hanging(player.heard())) == 3)
        yield player
        player.until(lambda: not hanging(player.heard()))


def pitches(path):
    tracks = mido.MidiFile(path).tracks[1:]
    assert not any(
        hanging((0, message.bin()) for message in track if not message.is_meta) for track in tracks
    )
    return [[m.note for m in track if m.type == "note_on" and m.velocity] for track in tracks]


def test_sigterm(jack, backend, tmp_path):
    with Livestyle(jack, *backend, *QUICK, "--record", tmp_path / "take.mid") as daemon:
        with sounding(jack, (daemon.ready["in"], daemon.ready["out"])):
            assert daemon.stop() == 0
        assert daemon.errors == "" and is_gone(daemon.worker)
    assert pitches(tmp_path / "take.mid") == [[60, 67], [60, 67]]


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_terminals_signals(jack, tmp_path, name):
    with Livestyle(jack, *QUICK, "--record", tmp_path / "take.mid", start_new_session=True) as daemon:
        with sounding(jack):
            os.killpg(daemon.process.pid, getattr(signal, name))
        assert (daemon.wait(), daemon.errors) == (0, "")
    assert pitches(tmp_path / "take.mid") == [[60, 67], [60, 67]]


def test_kill_9_keeps_the_take_and_releases_the_notes(jack, tmp_path):
    path = tmp_path / "take.mid"
    with Livestyle(jack, *QUICK, "--record", path) as daemon:
        with sounding(jack):
            wait_until(lambda: pitches(path) == [[60, 67], [60, 67]])
            daemon.process.kill()
        wait_until(lambda: is_gone(daemon.worker))
    assert pitches(path) == [[60, 67], [60, 67]]


def test_kill_9_of_the_timing_process_does_too(jack, tmp_path):
    with Livestyle(jack, *QUICK, "--record", tmp_path / "take.mid") as daemon:
        with sounding(jack):
            daemon.event("bar", lambda bar: bar["bar"] >= 5)
            daemon.worker.kill()
        assert daemon.wait() == 1 and "timing process was killed" in daemon.errors
    assert pitches(tmp_path / "take.mid")[0] == [60, 67]


def test_a_closed_standard_output(jack, tmp_path):
    with Livestyle(jack, *QUICK, "--record", tmp_path / "take.mid", ready=False, read=False) as daemon:
        assert b"ready" in daemon.process.stdout.readline()
        with sounding(jack):
            daemon.process.stdout.close()
        assert (daemon.wait(), daemon.errors) == (0, "")
    assert pitches(tmp_path / "take.mid")[0] == [60, 67]


def test_a_fault_in_the_engine(jack, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from livestyle.engine.engine import Engine\n"
        "Engine.control = Engine.finish = lambda *_, **__: 1 / 0\n"
    )
    with Livestyle(jack, *QUICK, first_on_path=tmp_path) as daemon:
        with sounding(jack), Player(jack, [(0, b"\xb0\x55\x01")], ["livestyle:in"], name="pedal") as pedal:
            pedal.finish()
        assert daemon.wait() == 1 and "ZeroDivisionError" in daemon.errors


def test_a_suspended_front_end_and_an_unread_pipe_delay_nothing(jack, tmp_path):
    messages = [message for n in range(1500) for message in note(n * 0.025, 40 + n % 40, 0.02)]
    with Livestyle(jack, "--amount", 0, "--record", tmp_path / "take.mid", ready=False, read=False) as daemon:
        assert b"ready" in daemon.process.stdout.readline()
        daemon.process.send_signal(signal.SIGSTOP)
        with Player(
            jack, messages, ["livestyle:in"], ["livestyle:out"], seconds=40, freewheel=True
        ) as player:
            heard = player.finish()
        daemon.process.send_signal(signal.SIGCONT)
        assert daemon.stop() == 0
    assert [frame for frame, _ in attacks(heard)] == [96_000 + 1200 * n for n in range(1500)]
    assert [len(track) for track in pitches(tmp_path / "take.mid")] == [1500, 1500]


def test_stopping_while_the_server_is_away_saves_the_take(start_server, backend, tmp_path):
    with (
        start_server("doomed") as server,
        Livestyle(server.env, *backend, *QUICK, "--record", tmp_path / "take.mid") as daemon,
    ):
        with Player(server.env, note(0, 60, 0.1), [daemon.ready["in"]], seconds=0.2) as player:
            player.finish()
        daemon.event("note")
        server.kill()
        daemon.notice("the JACK server has stopped")
        assert daemon.stop() == 0 and is_gone(daemon.worker)
    assert pitches(tmp_path / "take.mid")[0] == [60]


def test_when_the_server_comes_back_the_synthesiser_is_released_and_the_take_goes_on(
    start_server, backend, tmp_path
):
    named = ["--in", "player:", "--out", "synth"] if "rtmidi" in backend else []  # it restores only these
    with start_server("returning") as server, ExitStack() as stack:
        synth = stack.enter_context(Player(server.env, name="synth"))
        keys = stack.enter_context(Player(server.env, HELD_AGAIN))
        arguments = *backend, *QUICK, *named, "--record", tmp_path / "take.mid"
        daemon = stack.enter_context(Livestyle(server.env, *arguments))
        if not named:
            for ends in (["livestyle:out", "synth-ears:in0"], ["player:out", "livestyle:in"]):
                subprocess.run(["jack_connect", *ends], env=os.environ | server.env, check=True)
        synth.until(lambda: len(hanging(synth.heard())) == 3)
        server.terminate()
        server.wait()
        for player in (synth, keys):
            player.process.kill()
        daemon.notice("the JACK server has stopped")
        with start_server("returning"):
            daemon.notice("the JACK server is back")
            with Player(server.env, name="synth") as again:
                again.until(lambda: not hanging(synth.heard() + again.heard()))
                with Player(server.env, [m for n in range(200) for m in note(n / 4, 72, 0.1)]):
                    again.until(lambda: attacks(again.heard()))
                    assert daemon.stop() == 0
                again.until(lambda: not hanging(again.heard()))
    assert [set(track) for track in pitches(tmp_path / "take.mid")] == [{60, 67, 72}] * 2
