"""The whole daemon, played through the page's socket. It needs no MIDI system and no browser."""

import json
from urllib.parse import urlsplit

from support.jack import Livestyle, is_gone, wait_until
from websockets.sync.client import connect

NO_JACK = {"JACK_DEFAULT_SERVER": "livestyle-none", "JACK_NO_START_SERVER": "1"}


def test_a_key_comes_back_and_the_timing_process_ends_with_a_killed_daemon():
    with Livestyle(NO_JACK, "--web", 0, "--style", "jig", "--bpm", 240, "--clock", "internal") as daemon:
        with connect(f"ws://{urlsplit(daemon.ready['web']).netloc}/events", proxy=None) as page:
            page.send(json.dumps({"type": "midi", "data": [0x90, 64, 88], "time_ns": 1e30}))
            daemon.event("note", lambda note: note["track"] == "restyled" and note["velocity"])
            page.send(json.dumps({"type": "midi", "data": [0x90, 64, 0], "time_ns": 1e30}))
            daemon.event("note", lambda note: note["track"] == "restyled" and not note["velocity"])
        daemon.process.kill()
        wait_until(lambda: is_gone(daemon.worker), "the timing process to end")
