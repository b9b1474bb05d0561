"""What the searches are told about the player's key."""

from typing import NamedTuple

from livestyle.music.key import Key


class Hearing(NamedTuple):
    """The harmony tracker's key, with the sub-style of the source that the paper's methods start from."""

    key: Key
    component: int  # of the source's mixture
    certainty: float  # that the key signature is right
    home: frozenset[int]  # the pitch classes that will not sound foreign now
