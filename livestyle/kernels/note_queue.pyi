from collections.abc import Callable
from typing import Any, Final, Literal

from livestyle.engine.events import Message
from livestyle.music.presses import Press

_Release = tuple[int, int]  # the status and the velocity of the message that ends a note
_Entry = tuple[int, bool, int, float, Any]  # three keys to sort by, the quarters, and a note or a message

class OutputNote:
    """Times are in quarters. Only the queue changes one."""

    channel: Final[int]  # as in `Press`
    pitch: Final[int]
    velocity: Final[int]
    start: Final[float]
    end: Final[float | None]
    delay: Final[float | None]  # how far behind the input it lines up; None keeps it out of the take
    press: Final[Press | None]  # the played note that it comes from
    part: Final[int | None]  # None unless it is a part's melody
    changed: Final[bool]  # the player did not play this pitch at this place
    release: Final[_Release]
    state: Final[Literal["waiting", "sounding", "done"]]

    def __init__(
        self,
        channel: int,
        pitch: int,
        velocity: int,
        start: float,
        end: float | None = None,
        delay: float | None = None,
        press: Press | None = None,
        part: int | None = None,
        changed: bool = False,
    ) -> None: ...

class NoteQueue:
    """The base of `OutputQueue`, whose `pass_on` it calls for every entry that is not a note.

    What has no delay waits in a heap of its own, because it must not wait behind what is sent ahead.
    """

    _witness: Final[Callable[[int, float, bytes, Any], None] | None]
    _delayed: Final[list[_Entry]]
    _prompt: Final[list[_Entry]]
    _sent: Final[dict[int, list[Message]]]  # by track
    _sounding: Final[dict[tuple[int, int], list[OutputNote]]]  # several may share a channel and pitch
    _stamps_ns: Final[dict[object, int]]  # the last of each note and address

    def __init__(
        self, witness: Callable[[int, float, bytes, Any], None] | None, message_class: type[Message]
    ) -> None: ...
    @property
    def next_quarters(self) -> tuple[float, float]:
        """When the next delayed message is to be heard, and the next one that has no delay."""

    def play(self, note: OutputNote) -> None: ...
    def end(self, note: OutputNote, quarters: float | None, release: _Release = ...) -> None:
        """Set or move a note's end."""

    def cancel(self, note: OutputNote) -> None: ...
    def send_next(self, time_ns: int, *, prompt: bool, late: float = 0.0) -> bool:
        """Send the first entry of one heap. Returns False if that was out of date, and nothing was sent.

        `late` is by how many quarters it has missed its time. A late note ends late too, so that it is heard.
        """

    def strike(self, time_ns: int, note: OutputNote) -> None: ...
    def release(self, time_ns: int, quarters: float, note: OutputNote, how: _Release) -> None: ...
    def _push(self, quarters: float, item: object, attack: bool) -> None: ...
    def _send(self, time_ns: int, about: object, track: int, data: bytes) -> int:
        """Hand a message over, and return its stamp. `about` is its note or its address."""
