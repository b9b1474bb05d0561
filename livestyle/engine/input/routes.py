"""Which part a note may belong to, by its channel and its key."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.setup import Setup


class Route(NamedTuple):
    channels: frozenset[int]  # as in `Press`
    lowest_key: int = 0


class Cast(NamedTuple):
    """The role of each channel of a song that a front end plays in. Channels count from 0."""

    melody: frozenset[int]
    backing: frozenset[int] = frozenset()
    drums: frozenset[int] = frozenset()
    bare: bool = False  # the melody's channels have no left hand
    part: int = 0  # which takes the melody


class Routes(NamedTuple):
    parts: Sequence[Route]
    drums: frozenset[int] = frozenset()  # channels, like the next
    chords_only: frozenset[int] = frozenset()  # listened to for their chords, and not played back
    bare: frozenset[int] = frozenset()  # known from a whole file to have no left hand

    @classmethod
    def of_port(cls, setup: Setup, *, mpe: bool = False) -> "Routes":
        """Return the routes of live input. Channel 10 is the drums, unless a part or an MPE zone has it."""
        chords_only = frozenset([setup.chord_channel - 1] if setup.chord_channel else [])
        named = {channel - 1 for part in setup.all_parts for channel in part.in_channels}
        drums = frozenset([] if mpe else {midi.DRUM_CHANNEL} - named - chords_only)
        others = frozenset(range(16)) - drums - chords_only - named
        parts = [
            Route(frozenset(channel - 1 for channel in part.in_channels) - chords_only or others, part.split)
            for part in setup.all_parts
        ]
        return cls(parts, drums, chords_only)

    def lent_to(self, cast: Cast) -> "Routes":
        """Return these routes with the song's channels in its roles. The other channels keep theirs."""
        lent, taker = cast.melody | cast.backing | cast.drums, min(cast.part, len(self.parts) - 1)
        parts = [route._replace(channels=route.channels - lent) for route in self.parts]
        parts[taker] = Route(parts[taker].channels | cast.melody)
        bare = self.bare - lent | (cast.melody if cast.bare else frozenset())
        return Routes(parts, self.drums - lent | cast.drums, self.chords_only - lent, bare)

    def part_of(self, channel: int, pitch: int = 127) -> int | None:
        """Return the part that takes this note.

        Where parts share a channel, the highest split below it wins.
        """
        found, found_key = None, -1
        for number, (channels, lowest_key) in enumerate(self.parts):
            if channel in channels and found_key < lowest_key <= pitch:
                found, found_key = number, lowest_key
        return found
