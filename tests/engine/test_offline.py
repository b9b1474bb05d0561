"""Files: true bar lines, and the delay taken out."""

import pytest
from support.stage import BANK, GENERAL, Stage, broken, fake_models, heard_notes, preset

from livestyle.engine.engine import Engine
from livestyle.engine.events import BarClosed, Message
from livestyle.engine.input.routes import Route, Routes
from livestyle.engine.offline import play, restyle_tracks
from livestyle.engine.setup import Setup
from livestyle.files.config.presets import load_general, load_preset
from livestyle.music.meter import Meter
from livestyle.music.timeline import BarLines, TempoMap, quarter_ns_at
from livestyle.music.tunes import TUNES

CHANGING = BarLines(
    TempoMap.from_tempos([(0, 5e8), (3.5, 612_345_000), (9, 3e8)]),
    [(-3, Meter(4, 4)), (5, Meter(3, 8)), (8, Meter(5, 4)), (10, Meter(2, 4))],
)


def written(lines, notes):
    timed = [(at, 0x90, pitch, 80) for at, _, pitch in notes] + [(end, 0x80, p, 0) for _, end, p in notes]
    return [Message(lines.tempo.time_ns(at), bytes(data)) for at, *data in sorted(timed)]


def restyle_messages(messages, lines, setup, style, general, notices=None):
    routes = Routes([Route(frozenset(range(16, 32)))])
    [track], told = restyle_tracks([messages], lines, routes, setup, [style], general)
    if notices is not None:
        notices += told
    return track


def convert(messages, lines, style, **options):
    with fake_models():
        return restyle_messages(messages, lines, options.pop("setup", Setup()), style, GENERAL, **options)


EIGHTHS = [(i / 2, i / 2 + 0.5, 60 + i % 5) for i in range(30)]


def test_amount_zero_gives_the_file_back_controls_and_all():
    others = [
        Message(10**9, bytes(data)) for data in [(0xC0, 3), (0xB0, 119, 127), (0xB1, 123, 0), (0xB0, 64, 99)]
    ]
    messages = sorted(written(CHANGING, [*EIGHTHS, (90.3, 99, 50)]) + others, key=lambda m: m.time_ns)
    assert sorted(convert(messages, CHANGING, BANK[0], setup=Setup(amount=0))) == sorted(messages)


def test_restyled_notes_keep_their_place_through_changes_of_tempo_and_meter():
    seen = []

    def spy(bar, ahead):
        if ahead is None and bar.notes:
            seen.append((bar.meter.bar_ticks, bar.grid_ticks))
        return BANK[0].model(bar, ahead)

    out = convert(written(CHANGING, EIGHTHS), CHANGING, preset("spy", spy))
    assert out == written(CHANGING, [(at, end, pitch + 1) for at, end, pitch in EIGHTHS])
    assert seen[:3] == [(48, (36, 42)), (48, tuple(range(0, 48, 6))), (12, (0, 4, 8))]
    assert seen[4:6] == [(24, (0, 6, 12, 18)), (24, (0, 6, 12, 18))]


def test_a_note_that_is_never_released_ends_with_the_file():
    messages = [Message(0, b"\x90\x3c\x40"), Message(10**9, b"\xb0\x01\x01")]
    assert convert(messages, CHANGING, BANK[0])[-1] == (10**9, b"\x80\x3d\x00")


def test_a_fault_is_reported_once():
    notices = []
    convert(written(CHANGING, EIGHTHS), CHANGING, preset("broken", broken), notices=notices)
    assert [notice.level for notice in notices] == ["error"]


@pytest.mark.parametrize("name", TUNES)
@pytest.mark.parametrize(("style", "method"), [("jazz", None), ("jig", None), ("pop", "m3")])
def test_a_live_run_gives_the_very_notes_of_the_file(name, style, method):
    melody, bpm = TUNES[name].melody, TUNES[name].bpm
    meter, bank, general = melody.meter, [load_preset(style)], load_general()
    lines = BarLines(TempoMap.from_tempos([(0, quarter_ns_at(bpm, meter))]), [(0, meter)])
    onsets, lengths = melody.onset_ticks / meter.quarter_ticks, melody.length_ticks / meter.quarter_ticks
    messages = written(lines, list(zip(onsets, onsets + lengths, melody.pitches.tolist(), strict=True)))
    notices = []
    converted = restyle_messages(messages, lines, Setup(method=method), bank[0], general, notices=notices)
    assert not notices and converted != messages

    stage = Stage(bank, general, lead=0.036, bpm=bpm, meter=meter, method=method)
    stage.run([(round(at * 48e-6) / 48e3, data) for at, data in messages])  # on audio frames
    pairs = list(zip(stage.notes, heard_notes(converted), strict=True))
    assert all(live.pitch == filed.pitch for live, filed in pairs)
    delays = [late for live, filed in pairs for late in (live.start - filed.start, live.end - filed.end)]
    assert max(delays) - min(delays) < 0.001


def test_play_yields_output_and_events_and_hears_the_style():
    names = ["jig", "chorale"]
    bank = [load_preset(name) for name in names]
    engine = Engine(Setup(), bank, load_general(), candidates=bank)
    lines = BarLines(TempoMap.from_tempos([(0, 5e8)]), [(0, Meter())])
    out = list(play(engine, written(lines, EIGHTHS)))
    bars = [event for event in out if isinstance(event, BarClosed)]
    assert [bar.bar for bar in bars] == [1, 2, 3, 4]
    assert all(set(bar.heard) == set(names) for bar in bars)
    assert heard_notes([message for message in out if isinstance(message, Message)])
