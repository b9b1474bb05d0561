"""What a stream of messages has left on, for ending it when the engine cannot."""

from livestyle.engine.midi import NOTE_OFF, NOTE_ON, at_rest, note_off


class Sounding:
    """Follows notes, pedals and bends."""

    def __init__(self) -> None:
        self._ends: set[bytes] = set()
        self.had_notes = False

    def hear(self, message: bytes) -> bytes | None:
        """Returns the message that would end what this one has turned on, if anything."""
        if message[0] & 0xF0 in (NOTE_ON, NOTE_OFF):
            end, is_on = note_off(message[0] & 0x0F, message[1]), message[0] >= NOTE_ON and message[2] > 0
            self.had_notes |= is_on
        elif rest := at_rest(message):
            end, is_on = rest, message != rest
        else:
            return None
        (self._ends.add if is_on else self._ends.discard)(end)
        return end if is_on else None

    def releases(self) -> list[bytes]:
        return sorted(self._ends)
