"""What a page may ask of the server, as JSON. A binary message is the next piece of a file being opened."""

from typing import Annotated

import msgspec

from livestyle.engine.setup import MAX_PARTS, Action, Value
from livestyle.ui.page.recent import Kind

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Part = Annotated[int, msgspec.Meta(ge=0, lt=MAX_PARTS)]


class Sync(msgspec.Struct, tag="sync"):
    """Asks for the daemon's time."""

    page_ms: float


class Midi(msgspec.Struct, tag="midi"):
    """A message from the page's keys, or from a keyboard that the browser hears."""

    data: Annotated[list[Annotated[int, msgspec.Meta(ge=0, lt=0xF0)]], msgspec.Meta(max_length=3)]
    time_ns: float


class LetGo(msgspec.Struct, tag="let go"):
    """The keyboard has gone, so its keys and pedals are to be lifted."""


class Control(msgspec.Struct, tag="control"):
    action: Action
    value: Value = None
    part: _Part | None = None


class Play(msgspec.Struct, tag="tune"):
    name: str | None  # None stops it
    bar: _Count = 0
    part: _Part = 0


class Open(msgspec.Struct, tag="open"):
    """Announces a file, whose bytes follow. It plays as soon as it has been read."""

    name: Annotated[str, msgspec.Meta(min_length=1, max_length=255)]
    size: _Count
    part: _Part = 0


class ChooseMelody(msgspec.Struct, tag="melody"):
    name: str  # of a tune of the open file
    instrument: _Count


class Save(msgspec.Struct, tag="save"):
    kind: Kind
    played: bool = True  # whether the page sounds what is played
    restyled: bool = True


Request = Sync | Midi | LetGo | Control | Play | Open | ChooseMelody | Save
DECODER: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)
