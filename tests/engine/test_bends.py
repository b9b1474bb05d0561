import pytest

from livestyle.engine.input.bends import Bends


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
