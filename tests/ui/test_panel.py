from dataclasses import replace
from itertools import pairwise

import pytest
from rich.cells import cell_len
from support.front import BAR, beat, note, status

from livestyle.engine.events import Learned, Notice
from livestyle.engine.setup import Binding
from livestyle.live.remote import Ready
from livestyle.ui.terminal.lettering import large
from livestyle.ui.terminal.lines import plain_line
from livestyle.ui.terminal.panel import draw
from livestyle.ui.terminal.scene import Scene

MARKUP = "[red]<b>\x1b[2J"
PLAYING = [
    Ready("livestyle:in", "livestyle:out", "http://127.0.0.1:8765/", "jack"),
    status(pending="jazz", amount=1.25),
    *note("played", 60, 0, 2),
    *note("played", 64, 2, 4),
    BAR,
    *(event for third in range(3) for event in note("restyled", 60, third / 3, (third + 1) / 3)),
    *map(beat, range(10)),
]


def screen(events, columns=80, rows=24):
    scene = Scene()
    for event in events:
        scene.update(event)
    return ["".join(part.text for part in line) for line in draw(scene, columns, rows, {"q": "quit"})]


def test_everything_is_on_an_80_by_24_screen():
    text = "\n".join(screen(PLAYING))
    words = [
        "livestyle:in",
        ":8765",
        "120 bpm",
        "4/4",
        "internal clock",
        "D major",
        "1.25",
        "next  jazz",
        "q quit",
    ]
    for expected in [
        *words,
        "sounds like reel (75%)",
        "reel      ■",
        *large("jig", 80),
        *large("3", 80),
    ]:
        assert expected in text


def test_a_restyled_bar_lies_under_the_bar_it_came_from():
    lines = [line[1:25] for line in screen(PLAYING)]
    played, restyled = (lines.index(caption.ljust(24)) for caption in ("bar 1 played", "as jig"))

    def dots(rows):
        return ["".join(" #"[cell != " "] for cell in row).rstrip() for row in rows if row.strip()]

    assert dots(lines[played + 1 : restyled]) == [" " * 12 + "#" * 11, "#" * 11]
    assert dots(lines[restyled + 1 : 2 * restyled - played]) == ["# # #"]


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (40, 12), (3, 2), (80, 15)])
@pytest.mark.parametrize("events", [[], PLAYING[:2], PLAYING, [*PLAYING, Notice("曲 " * 400)]])
def test_it_fills_any_terminal_exactly(size, events):
    assert [cell_len(line) for line in screen(events, *size)] == [size[0]] * size[1]


def test_the_meters_show_each_styles_share():
    scene = Scene()
    for event in PLAYING:
        scene.update(event)
    parts = [part for line in draw(scene, 80, 24, {}) for part in line]
    lit = {name.text.strip(): len(gauge.text) for name, gauge in pairwise(parts) if set(gauge.text) <= {"■"}}
    assert [lit[name] for name in BAR.heard] == [2, 0, 6]


def test_when_trading_the_answer_is_drawn_where_it_is_heard():
    lines = screen(
        [status(mode="trade", turn="listen"), *note("restyled", 60, 0, 4), *map(beat, range(4, 9))]
    )
    assert any(line[1:25].strip() in ("▀" * 23, "▄" * 23) for line in lines)
    assert "LISTEN" in "".join(lines)


def test_the_chosen_style_stays_in_view_in_a_large_bank():
    bank = tuple(f"style-{number}" for number in range(100))
    for name in bank:
        assert f" {name} " in screen([status(bank=bank, style=name)])[-2]


def test_names_stay_text():
    bar = replace(BAR, style=MARKUP, heard={MARKUP: 1.0}, label=MARKUP)
    events = [Ready(MARKUP, MARKUP, None, "jack"), bar, Notice(MARKUP)]
    text = "".join(screen([*events, status(bank=(MARKUP,), style=MARKUP, pending=MARKUP), beat(0)]))
    for shown in (text, *map(plain_line, events)):
        assert "[red]<b>\\x1b[2J" in shown
        assert "\x1b" not in shown


def test_plain_lines():
    assert [" ".join(line.split()) for line in map(plain_line, PLAYING) if line] == [
        "ready: in livestyle:in, out livestyle:out; the page is at http://127.0.0.1:8765/",
        "bar 1 4/4 at 120 D major jig amount 1.00 heard: reel (75%)",
    ]
    assert plain_line(replace(BAR, label=None, verdict="none of these")).endswith("heard: none of these")
    assert plain_line(Learned(Binding("hold", "cc", 64))) == "cc 64 now works hold"


def test_a_bars_chords_are_shown_over_it_and_in_its_plain_line():
    def shown(*chords):
        return "\n".join(screen([replace(BAR, chords=chords) if e is BAR else e for e in PLAYING]))

    assert "bar 1 Dm7 G7 " in shown("Dm7", "G7")
    assert "bar 1 F#m7b5 Bbmaj7…" in shown("F#m7b5", "Bbmaj7", "Ebmaj7", "Absus4")
    assert "amount 1.00  chords: Dm7 G7  heard" in plain_line(replace(BAR, chords=("Dm7", "G7")))


def test_chords_under_the_melody_do_not_squash_it():
    under = [*note("played", 48, 0, 4), *note("played", 55, 1, 2), *note("restyled", 48, 0, 1)]
    assert screen([*PLAYING[:2], *under, *PLAYING[2:]]) == screen(PLAYING)
