import pytest

from livestyle.kernels.evenness import Evenness
from livestyle.restyle.line import Step


def factors(semitones, late_ticks=0, beats=32, amount=1):
    """After a scale in quarter notes, answered so much higher and so much later."""
    played = [(12 * beat, 60 + 4 * (beat % 4)) for beat in range(beats)]
    line = [Step(pitch + semitones, 0, tick + late_ticks, None) for tick, pitch in played]
    evenness = Evenness()
    for tick, pitch in played:
        evenness.hear(tick, pitch, tick + 12, line)
    return evenness.factors(evenness.variance([60]), amount)


def test_a_tune_starts_at_the_tariffs_own_prices():
    assert factors(0, beats=0) == (1, 1)


def test_edits_grow_cheap_while_the_line_copies_the_player():
    assert factors(0) == (0.1, 0.1)


def test_edits_grow_dear_while_the_line_is_away():
    assert factors(3) == (3, 3)


def test_a_late_note_is_kept_although_the_line_strays_until_it_comes():
    assert factors(0, late_ticks=6) == (0.1, 3)
    assert factors(0, late_ticks=7)[0] == 3


def test_a_higher_amount_allows_more():
    assert factors(2, amount=2)[1] < 0.5 < 1 < factors(2)[1]


def test_the_variance_is_that_of_the_played_pitches():
    assert Evenness().variance([55, 65] * 500) == pytest.approx(25, abs=0.1)
