import asyncio
from contextlib import suppress

import pytest
from support.front import FakeRemote, status

from livestyle.engine.events import Beat
from livestyle.music.tunes import JIG
from livestyle.ui.page.jukebox import Jukebox, tune_loop

BEAT_NS = 500_000_000


class Enough(Exception):
    pass


@pytest.mark.parametrize("first_beat", range(4))
@pytest.mark.parametrize("later_beat_ns", [BEAT_NS, 600_000_000])
def test_a_jig_asked_for_in_four_four_lies_on_the_bar_lines(first_beat, later_beat_ns, monkeypatch):
    """On pretend time. The meter changes after one bar, and the tempo may change after six more."""
    times_ns = [min(n, 16) * BEAT_NS + max(n - 16, 0) * later_beat_ns for n in range(40)]
    beats = [
        Beat(at, 0, 0, n % (4 if n < 4 else 2) + 1, 4 if n < 4 else 2, False) for n, at in enumerate(times_ns)
    ]
    remote = FakeRemote()
    now_ns = times_ns[first_beat] + 1
    remote.now_ns = lambda: now_ns
    jukebox = Jukebox(remote, lambda *_: None, lambda *_: None)
    jukebox.status, jukebox.beat = status(), beats[first_beat]

    async def sleep(seconds):
        nonlocal now_ns
        now_ns += max(0, round(seconds * 1e9))
        if now_ns > times_ns[30]:
            raise Enough
        jukebox.beat = [beat for beat in beats if beat.time_ns <= now_ns][-1]
        bpm = 60e9 / (later_beat_ns if now_ns >= times_ns[16] else BEAT_NS)
        jukebox.status = status(bpm=bpm, meter="6/8" if now_ns >= times_ns[4] else "4/4")

    monkeypatch.setattr(asyncio, "sleep", sleep)
    with suppress(Enough):
        asyncio.run(jukebox.play(tune_loop(JIG)))
    strikes = [(data[0], at_ns) for data, at_ns in remote.performed if data and data[2]]
    onsets_ns = [at_ns for status, at_ns in strikes if status == 0x90]
    assert len(strikes) > 2 * len(onsets_ns)  # the chords
    first = 6 if first_beat == 3 else 4
    assert onsets_ns[:42:6] == pytest.approx(times_ns[first : first + 14 : 2], abs=10)
