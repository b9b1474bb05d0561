"""A JACK client beside RtMidi's, which makes up for three things that RtMidi lacks there.

RtMidi does not notice the server's death, and in the end spins for ever. It cannot tell who plays
into its virtual port. And after a SysEx message that never ends it holds back all that follows,
releases included, until an end arrives; so this client sends it one now and then.
"""

from collections.abc import Iterable

from livestyle.live.libjack import Client
from livestyle.music.timeline import MS_NS

# A whole message, since a bare end byte would pass the broken one off as whole. No maker owns 7D.
SYSEX_END = b"\xf0\x7dend\xf7"
_SYSEX_END_NS = 40 * MS_NS


class JackWatch:
    def __init__(self, name: str, input_name: str) -> None:
        self._client = Client(name, {"output": "sysex-end"})
        self._input_name = input_name
        self._end_ns = 0
        self.guard([input_name])

    @property
    def server_gone(self) -> bool:
        return self._client.rings.server_gone

    def rewired(self) -> bool:
        return self._client.rings.take_rewired()

    def players(self) -> set[str]:
        return self._client.connections_of(self._input_name) - {self._client.port_name("output")}

    def guard(self, addresses: Iterable[str]) -> None:
        """End the SysEx messages that these inputs of RtMidi's are left waiting on."""
        for address in addresses:
            self._client.patch("output", address, connect=True)

    def end_sysex(self, now_ns: int) -> None:
        if now_ns >= self._end_ns:
            self._end_ns = now_ns + _SYSEX_END_NS
            self._client.rings.write(0, SYSEX_END)

    def close(self) -> None:
        self._client.close()
