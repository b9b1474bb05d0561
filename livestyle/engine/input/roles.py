"""What each press of one stream is for: the melody, a copy of it, accompaniment, or none of these."""

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from livestyle.kernels.roles import assign

SETTLED = -1  # in place of an index: the last melody press that an earlier call settled


class Played(Protocol):
    """What is read of a press. Times are in quarters, and `end` is None while the key is down."""

    @property
    def channel(self) -> int: ...
    @property
    def pitch(self) -> int: ...
    @property
    def velocity(self) -> int: ...
    @property
    def onset(self) -> float: ...
    @property
    def end(self) -> float | None: ...


class Role(IntEnum):
    MELODY = 0
    COPY = 1  # a melody press again, in another octave or on another channel
    ACCOMPANIMENT = 2
    NEITHER = 3  # a key switch or a pitch tracker's blip: it passes through, and is not harmony


_ROLES = tuple(Role)


class Hands(NamedTuple):
    """What the settled presses leave for the next call. `Hands()` starts a stream."""

    recent: tuple[Played, ...] = ()  # the latest presses, and older ones that are still down
    recent_roles: bytes = b""
    memory: bytes = b""  # the network's, or empty while it sleeps through a bare line
    opening_quarters: float = -math.inf  # when the playing began, after a long silence
    together_quarters: float = -math.inf  # when two hands were last heard


class Roles(NamedTuple):
    roles: list[Role]  # one for each press
    originals: dict[int, int]  # for the index of each copy, that of its melody press, or SETTLED
    hands: Hands  # the state after the settled presses


def assign_roles(
    presses: Sequence[Played], state: Hands, now: float, quarter_seconds: float, settle: int
) -> Roles:
    """Return the role of each press as far as can be told at `now`, and the state after the first `settle`.

    The presses are those not yet settled, in order of onset. The state refers to the latest settled
    presses and reads their `end` again, so a release must be written to the same object.
    """
    codes, originals, after = assign(_weights(), presses, state, now, quarter_seconds, settle)
    return Roles([_ROLES[code] for code in codes], originals, Hands(*after))


@cache
def _weights() -> NDArray[np.float32]:
    """Return the network's weights, which scripts/fit_roles.py writes."""
    with (files("livestyle.engine.input") / "roles.npy").open("rb") as file:
        return np.load(file)
