import pytest

from livestyle.music.meter import Meter
from livestyle.music.timeline import TempoMap, Timeline, bpm_at, quarter_ns_at


def test_bpm_counts_the_felt_beat():
    assert quarter_ns_at(120, Meter(4, 4)) == 5e8
    assert quarter_ns_at(80, Meter(6, 8)) == 5e8
    assert bpm_at(5e8, Meter(6, 8)) == 80


def test_a_new_tempo_keeps_the_place():
    timeline = Timeline(10**15, 0, 5e8).with_tempo(10**15 + 10**9, 1e9)
    assert timeline.time_ns(3) == 10**15 + 2 * 10**9
    assert timeline.quarters(10**15 + 10**9) == 2


@pytest.mark.parametrize(
    "tempo",
    [
        TempoMap.from_tempos([(0, 5e8), (2, 1e9)]),
        TempoMap.from_beats([(500_000_000, 1), (1_000_000_000, 2), (2_000_000_000, 3)]),
    ],
)
def test_a_tempo_map_runs_on_at_both_ends_and_turns_back_exactly(tempo):
    assert [tempo.time_ns(quarters) for quarters in (-1, 2, 5)] == [-5e8, 1e9, 4e9]
    assert all(tempo.time_ns(tempo.quarters(at)) == at for at in range(-(10**9), 10**14, 10**11 + 7))
