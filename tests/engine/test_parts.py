"""Several parts in one engine, at 120 bpm in 4/4."""

from support.songs import converted, general, notes_of, rows, song, style, track
from support.stage import Stage, cc, note, tune

from livestyle.engine.events import BarClosed, NoteEvent
from livestyle.engine.setup import Binding, Command, PartSetup
from livestyle.engine.time.delay import Delay
from livestyle.files.song.instruments import find_instruments

DUO = (PartSetup("lead", (1,), style="up"), PartSetup("bass", (2,), style="fifth"))
BOTH = tune([72] * 8) + tune([40] * 4, step=1, length=0.9, channel=1)


def pitches(stage, channel):
    return [heard.pitch for heard in stage.notes if heard.channel == channel]


def test_each_part_has_its_own_style_and_does_not_cut_the_other():
    stage = Stage(parts=DUO).run(BOTH + note(0, 1, 55, channel=2))
    assert (pitches(stage, 0), pitches(stage, 1), pitches(stage, 2)) == ([73] * 8, [47] * 4, [55])
    assert {round(n.end - n.start, 3) for n in stage.notes if n.channel == 1} == {0.9}
    assert [(part.name, part.style) for part in stage.status.parts] == [("lead", "up"), ("bass", "fifth")]
    assert stage.of(BarClosed)[0].styles == ("up", "fifth")
    assert {(e.channel, e.part) for e in stage.of(NoteEvent) if e.track == "restyled"} == {
        (1, 0),
        (2, 1),
        (3, None),
    }


def test_a_control_works_the_part_that_it_names_or_that_is_on_its_channel():
    for control in ((2.5, Command("bypass", part=1)), *cc(2.5, 114, 127, channel=1), *cc(2.5, 20, 127)):
        stage = Stage(parts=DUO, bindings=(Binding("bypass", "cc", 114), Binding("bypass", "cc", 20, part=1)))
        stage.run([*BOTH, control])
        assert (pitches(stage, 0), pitches(stage, 1)) == ([73] * 8, [47, 47, 40, 40])


def test_a_control_that_names_no_part_works_them_all():
    stage = Stage(parts=DUO).run([(0, Command("style", "flat")), *BOTH])
    assert {heard.pitch for heard in stage.notes} == {72}
    assert "no part 3" in Stage(parts=DUO).run([(0, Command("next", part=2))]).notices


def test_two_parts_can_share_a_keyboard_by_a_split():
    halves = (PartSetup(split=60, style="up"), PartSetup(style="fifth", out_channel=3))
    stage = Stage(parts=halves).run(tune([72] * 4) + tune([40] * 2, step=1))
    assert (pitches(stage, 0), pitches(stage, 2)) == ([73] * 4, [47] * 2)


def test_two_real_styles_at_a_delay_of_one_beat():
    parts = (PartSetup("", (1,), style="jig"), PartSetup("", (2,), style="reel"))
    line = [60, 62, 64, 65, 67, 65, 64, 62] * 2
    stage = Stage([style("jig"), style("reel")], general(), parts=parts, delay=Delay(1, "beat"))
    stage.run(tune([pitch + 12 for pitch in line], length=0.49) + tune(line, length=0.49, channel=1))
    jig, reel = (
        [round(n.start * 24) % 12 for n in stage.notes if n.channel == channel] for channel in (0, 1)
    )
    assert stage.notes[0].start == 0.5
    assert jig.count(8) > 8 > jig.count(6)
    assert reel.count(6) > 4 > reel.count(8)


def test_convert_restyles_several_tracks_each_in_its_own_style():
    line = [60, 62, 64, 65, 67, 65, 64, 62] * 2
    tune = song(
        track(rows([pitch + 12 for pitch in line])), track(rows(line[::-1]), 1), track(rows([36] * 4, 4.0), 2)
    )
    result = converted(tune, "jig", others=[(find_instruments(tune.score)[1], style("reel"))])
    jig, reel = ([round(row.onset * 12) % 12 for row in notes_of(result, number)] for number in (0, 1))
    assert jig.count(8) > 8 > jig.count(6)
    assert reel.count(6) > 8 > reel.count(8)
    assert notes_of(result, 2) == rows([36] * 4, 4.0)
