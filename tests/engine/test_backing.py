"""A late answer over a backing track that has moved on."""

import pytest
from support.songs import rows
from support.stage import Stage, note, preset, shifted

from livestyle.engine.playback import spans
from livestyle.engine.time.delay import Delay

CHORDS = [(48, 52, 55), (43, 47, 50), (45, 48, 52), (41, 45, 48)]
ON_THE_CHORDS = [72, 76, 79, 76, 79, 74, 71, 74, 72, 76, 81, 76, 77, 72, 69, 72]


@pytest.mark.parametrize(
    "setup",
    [
        {"chord_channel": 2},
        {"chord_channel": 2, "delay": Delay(1, "beat")},
        {"in_channels": (1,), "accompaniment": "drop", "delay": Delay(1, "beat")},
    ],
)
def test_a_note_of_its_own_chord_becomes_one_of_the_chord_that_it_is_heard_over(setup, monkeypatch):
    shown = []
    span_of = spans.span_of
    monkeypatch.setattr(
        "livestyle.engine.playback.part.span_of", lambda *args: shown.append(span_of(*args)) or shown[-1]
    )
    lines = [(rows(CHORDS * 4, 4.0), 1), (rows(ON_THE_CHORDS * 4), 0)]
    script = [
        m for line, channel in lines for r in line for m in note(r.onset / 2, r.length / 2, r.pitch, channel)
    ]
    Stage([preset("same", shifted(0))], **setup).run(script)
    late_ticks = 12 if "delay" in setup else 48
    due = [
        n for span in shown for n in span.played if 384 <= span.start_tick <= n.tick < min(span.due_tick, 576)
    ]
    assert len(due) == 16
    assert all(n.pitch % 12 in {p % 12 for p in CHORDS[(n.tick + late_ticks) // 48 % 4]} for n in due)
