import pytest
from support.stage import Stage, cc, note, preset, tune

from livestyle.engine.input.bends import Bends
from livestyle.engine.time.delay import Delay


def wheel(share, channel=0):
    value = min(round(8192 + share * 8192), 16383)
    return [bytes((0xE0 | channel, value & 127, value >> 7))]


def controls(*pairs, channel=0):
    return [bytes((0xB0 | channel, *pair)) for pair in pairs]


def rpn(number, value, channel=0):
    return controls((101, 0), (100, number), (6, value), channel=channel)


@pytest.mark.parametrize(
    ("messages", "channel", "semitones"),
    [
        (wheel(1), 0, 2),
        (wheel(1), 1, 0),
        (wheel(0.2), 0, 0),
        (rpn(0, 12) + wheel(-0.25), 0, -3),
        (wheel(0.5) + rpn(0, 24), 0, 12),
        (rpn(0, 2) + controls((38, 80)) + wheel(1), 0, 3),
        (rpn(0, 12) + controls((99, 1), (98, 8), (6, 64)) + wheel(1), 0, 12),
        (rpn(0, 12) + wheel(1) + controls((121, 0)), 0, 0),
        (rpn(6, 15) + wheel(1 / 16, 9), 9, 3),
        (rpn(6, 3) + wheel(1, 4), 4, 2),
        (rpn(6, 15) + wheel(1 / 16, 3) + wheel(1), 3, 5),
        (rpn(6, 15) + rpn(0, 24, 1) + wheel(0.5, 7), 7, 12),
        (rpn(6, 4, 15) + wheel(0.25, 11), 11, 12),
        (rpn(6, 15) + rpn(6, 0) + wheel(1, 2), 2, 2),
    ],
)
def test_ranges_and_zones(messages, channel, semitones):
    bends = Bends()
    for data in messages:
        bends.hear(0, data)
    assert bends.semitones(channel, 1, 2) == semitones


def test_a_held_bend_counts_and_a_scoop_or_a_fall_does_not():
    bends = Bends()
    for quarters, share in [(0, -1), (0.2, 0), (1.2, 1), (2, 0), (2.8, -1)]:
        bends.hear(quarters, *wheel(share))
    assert [bends.semitones(0, start, start + 1) for start in range(3)] == [0, 2, 0]
    assert bends.semitones(0, 2.9, 2.9) == -2


def at(seconds, messages):
    return [(seconds, data) for data in messages]


def sounding(stage, semitones=2):
    """The pitches that a synthesiser with this bend range would be playing in the middle of each note."""
    bends = [(when, data) for when, data in stage.others if data[0] & 0xF0 == 0xE0]
    return [
        each.pitch + round(semitones * (wheels[-1] - 64) / 64)
        for each in stage.notes
        for middle in [(each.start + each.end) / 2]
        for wheels in [
            [64] + [data[2] for when, data in bends if when < middle and data[0] & 15 == each.channel]
        ]
    ]


def white_keys(bar, ahead):
    return [n._replace(pitch=n.pitch - (n.pitch % 12 in (1, 3, 6, 8, 10))) for n in bar.notes]


@pytest.mark.parametrize("delay", ["1bar", "1beat", "0"])
def test_a_bent_note_is_restyled_from_its_sounding_pitch(delay):
    script = at(0, rpn(0, 12) + wheel(1 / 12)) + tune([63, 65, 66, 68]) + at(2, wheel(0))
    stage = Stage([preset("white", white_keys)], delay=Delay.parse(delay)).run(script)
    assert sounding(stage, 12) == [64, 65, 67, 69]


def test_an_mpe_note_is_heard_with_its_own_channels_bend():
    script = at(0, rpn(6, 15) + wheel(1 / 48, 1)) + note(0, 0.4, 63, 1) + note(0.5, 0.4, 63, 2)
    assert sounding(Stage([preset("white", white_keys)]).run(script), 48) == [64, 62]


@pytest.mark.parametrize("held", [False, True])
def test_notes_that_are_added_under_a_bend_sound_as_the_style_meant(held):
    def figure(bar, ahead):
        return [
            n._replace(pitch=pitch, onset_ticks=12 * beat, end_ticks=12 * beat + 11)
            for n in bar.notes[:1]
            for beat, pitch in enumerate([n.pitch, 64, 65, 67])
        ]

    script = note(0, 1.96, 60) + at(1.45, wheel(0.5)) + at(1.85, wheel(0))
    script += cc(1, 115, 127) + cc(7, 115, 0) if held else []
    heard = sounding(Stage([preset("figure", figure)], hold_bars=1).run(script))
    assert heard == [60, 64, 65, 67] * (3 if held else 1)


def test_the_harmony_hears_a_bent_chord_where_it_sounds():
    chords = [m for bar in range(2) for pitch in (48, 52, 55) for m in note(2 * bar, 1.9, pitch, 1)]
    stage = Stage(in_channels=(1,)).run(at(0, wheel(1, 1)) + chords + tune([74, 78, 81, 74] * 2))
    assert {chord for event in stage.events for chord in getattr(event, "chords", ())} == {"D"}
