from dataclasses import replace

import pytest

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("bpm", float("nan"), "bpm is nan, and must be a number from 20 to 400"),
        ("bpm", None, "bpm is None"),
        ("amount", "1", "amount is '1'"),
        ("latency_ms", float("inf"), "latency ms is inf"),
        ("seed", 1.5, "a whole number from 0 to 4294967295"),
        ("trade_bars", 0, "from 1 to 32"),
        ("in_channels", (1, 17), "in channels is 17"),
        ("clock", "sundial", "one of auto, internal"),
    ],
)
def test_a_setup_refuses_a_bad_value_however_it_is_made(name, value, message):
    with pytest.raises(LivestyleError, match=message):
        Setup(**{name: value})
    with pytest.raises(LivestyleError, match=message):
        replace(Setup(), **{name: value})
