"""Measures livestyle's bar lines against a second Link peer, through a change of tempo.

Link sends multicast, so both run in a new network namespace that holds only a loopback device.
With `jack`, the bar lines are livestyle's clicks as a JACK client hears them. Otherwise livestyle
runs with no MIDI system, and they are its `beat` events, which are then on the system's clock.
"""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from .jack import RATE, Livestyle, jack_server, wait_until

UNSHARE = (
    ["unshare", "--map-root-user", "--net"] if os.name == "posix" and os.getuid() else ["unshare", "--net"]
)
FIRST_BPM, SECOND_BPM, OUR_BPM = 240, 267, 300


def measure(backend, bars=2):
    """Returns the error in ms of `bars` bar lines at each tempo, and the tempos that each side saw."""
    command = [*UNSHARE, sys.executable, "-m", "support.link_peer", backend, str(bars)]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def hear_clicks(stack, env, clock, lines):
    """Append the time of each accented click to `lines`, on Link's clock."""
    import jack

    os.environ.update(env)
    client = jack.Client("ears")
    port = client.midi_inports.register("in")

    @client.set_process_callback
    def listen(frames):
        for offset, data in port.incoming_midi_events():
            if bytes(data)[:2] == b"\x99\x4c":
                before, now_frame, micros = clock.micros(), client.frame_time, clock.micros()
                if micros - before < 100:
                    lines.append(micros + round((client.last_frame_time + offset - now_frame) / RATE * 1e6))

    stack.enter_context(client).connect("livestyle:out", port)


def main(backend, bars):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in an empty network namespace"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    import link

    peer = link.Link(FIRST_BPM)
    peer.enabled = True
    time.sleep(0.6)  # of two sessions, the older one wins
    clock, clicks, errors_ms = peer.clock(), [], []
    with ExitStack() as stack:
        env = stack.enter_context(jack_server("link")).env if backend == "jack" else {}
        options = ["--backend", "jack"] if env else ["--web", 0]
        env = env or {"JACK_DEFAULT_SERVER": "livestyle-none"}
        rig = Path(stack.enter_context(TemporaryDirectory()), "rig.yaml")
        rig.write_text("clock: link\nclick: on\nbank: [jig]\n")
        daemon = stack.enter_context(Livestyle(env, "--config", rig, *options))
        if backend == "jack":
            hear_clicks(stack, env, clock, clicks)

        def lines():
            shift = clock.micros() - time.perf_counter_ns() // 1000
            beats = [beat["time_ns"] // 1000 + shift for beat in daemon.events("beat") if beat["beat"] == 1]
            return clicks if backend == "jack" else beats

        def compare(since):
            wait_until(lambda: sum(line > since for line in lines()) >= bars)
            session = peer.captureAppSessionState()
            for line in [line for line in lines() if line > since][:bars]:
                errors_ms.append(((session.phaseAtTime(line, 4) + 2) % 4 - 2) * 60e3 / session.tempo())

        daemon.event("status", lambda status: status["bpm"] == FIRST_BPM)
        compare(clock.micros() + 200_000)
        time.sleep(0.3)  # into the middle of a bar
        session, changed = peer.captureAppSessionState(), clock.micros()
        session.setTempo(SECOND_BPM, changed)
        peer.commitAppSessionState(session)
        compare(changed)
        rig.write_text(rig.read_text() + f"bpm: {OUR_BPM}\n")
        wait_until(lambda: round(peer.captureAppSessionState().tempo()) == OUR_BPM)
        daemon.event("status", lambda status: status["bpm"] == OUR_BPM)
    tempos = list(dict.fromkeys(status["bpm"] for status in daemon.events("status")))
    notices = [notice["text"] for notice in daemon.events("notice")]
    print(json.dumps({"errors_ms": errors_ms, "tempos": tempos, "notices": notices}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
