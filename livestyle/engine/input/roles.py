"""What each press of one stream is for: the melody, a copy of it, accompaniment, or none of these."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from livestyle.engine.input import hands
from livestyle.music.presses import Press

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


class Hands(NamedTuple):
    """What the settled presses leave for the next call. `Hands()` starts a stream."""

    held: tuple[Played, ...] = ()
    rules: hands.Hands = hands.Hands()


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

    def heard(press: Played) -> Press:
        end = None if press.end is None or press.end > now else press.end
        return Press(press.channel, press.pitch, press.velocity, press.onset, end)

    notes = [heard(press) for press in presses]
    before = state.rules._replace(held=tuple(map(heard, state.held)))
    melody = set(hands.top_line(notes, before, now, quarter_seconds)[0])
    after = hands.top_line(notes[:settle], before, now, quarter_seconds)[1]
    held = (
        [p for p in (*state.held, *presses[:settle]) if p.end is None or p.end > presses[0].onset]
        if presses
        else state.held
    )
    roles = [Role.MELODY if index in melody else Role.ACCOMPANIMENT for index in range(len(notes))]
    return Roles(roles, {}, Hands(tuple(held[-16:]), after))
