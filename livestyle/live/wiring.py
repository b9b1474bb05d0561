"""Keeping the ports that were asked for by name connected, through unplugging and plugging in."""

import operator
import re
import time
import unicodedata
from collections.abc import Sequence

from livestyle.engine.events import Notice
from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.live.ports import DIRECTIONS, Direction, NoMidiSystem, Port, Ports
from livestyle.music.timeline import MS_NS

WINDOWS_STEPS = (
    "Windows has no virtual MIDI ports. Install loopMIDI and add two ports, such as 'to livestyle' and "
    '\'from livestyle\',\nthen run with --in "to livestyle" (or your keyboard) and --out "from livestyle"'
)
# A client and port at the end, a process id as FluidSynth adds it, and a client as a2jmidid adds it.
_PASSING_NUMBERS = re.compile(r" \d+:\d+$| \(\d+(:\d+)?\)| \[\d+\]")
_PROBE = b"\xf0\x7dlivestyle\xf7"  # 7D is the SysEx number that no maker owns, so devices ignore it
_PROBE_SECONDS = 0.15


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


def _unnumbered(name: str) -> str:
    return _PASSING_NUMBERS.sub("", _folded(name))


def matching_ports(wanted: str, ports: Sequence[Port]) -> list[Port]:
    """The ports with exactly this name, or else those with it as a part of their name.

    If there are none, the numbers that ALSA gives out anew each time are ignored, so a saved name works.
    """
    for simplify in (_folded, _unnumbered):
        for fits in (operator.eq, operator.contains):
            found = [
                p for p in ports if any(fits(simplify(n), simplify(wanted)) for n in (p.address, p.name))
            ]
            if found and simplify(wanted):
                return found
    return []


def _ambiguity(wanted: str, ports: Sequence[Port]) -> str:
    """Two devices of one model have the same name, and then only their addresses tell them apart."""
    names = [port.name for port in ports]
    shown = names if len(set(names)) == len(names) else [port.address for port in ports]
    return f"{wanted!r} fits several ports: {', '.join(shown)}"


def _are_one_device(ports: Sequence[Port]) -> bool:
    return len({port.device for port in ports}) == 1


class Wiring:
    def __init__(self, ports: Ports, notices: list[Notice]) -> None:
        self._ports = ports
        self.notices = notices  # for the caller to drain
        # By direction and the part of a name that was asked for. None is waiting to be plugged in.
        self._wired: dict[tuple[Direction, str], Port | None] = {}
        self._last_names: dict[tuple[Direction, str], str] = {}  # of those that were unplugged
        self._told: set[Notice] = set()
        self._heard: set[str] = set()

    def start(self, setup: Setup, *, has_page: bool) -> None:
        """Connect every named port, or raise. On Windows two must be named, unless the page is served."""
        if self._ports.input_name is None and not has_page and not (setup.inputs and setup.outputs):
            raise NoMidiSystem(WINDOWS_STEPS)
        self.want(setup)
        for direction, part in self._wired:
            others = self._ports.others(direction)
            if not (found := matching_ports(part, others)):
                names = ", ".join(other.name for other in others) or "none"
                raise LivestyleError(
                    f"no MIDI {direction} on {self._ports.backend} has {part!r} in its name "
                    f"(there are: {names}).\n`livestyle ports` lists those of every backend"
                )
            if not _are_one_device(found):
                raise LivestyleError(f"{_ambiguity(part, found)}.\nGive enough of the name to fit only one")
            port = found[0]
            if len(found) > 1:  # a keyboard's first port carries its keys
                self.notices.append(Notice(f"{_ambiguity(part, found)}; taking the first"))
            if not self._connect(direction, port):
                raise LivestyleError(f"cannot connect to {port.name}; close the program that is using it")
            self._wired[direction, part] = port
        self._refuse_loop(setup)
        self._heard = self._ports.heard()

    def _connect(self, direction: Direction, port: Port) -> bool:
        return port.address in self._ports.connected(direction) or self._ports.connect(
            direction, port.address
        )

    def _refuse_loop(self, setup: Setup) -> None:
        """Raise if a port that is both input and output sends back what it is sent.

        It may as well be a keyboard with its own sounds, so a test message is sent to find out.
        """
        names = set(self.names("input")) & set(self.names("output"))
        names = names or set(setup.inputs) & set(setup.outputs)
        if not names:
            return
        self._ports.send(self._ports.receive()[0], _PROBE)
        give_up = time.monotonic() + _PROBE_SECONDS
        while time.monotonic() < give_up:
            now_ns, arrivals = self._ports.receive()
            if any(data == _PROBE for _, data in arrivals):
                raise LivestyleError(
                    f"{min(names)} sends back all that it is sent, so livestyle would hear itself.\n"
                    "Give --in and --out a loopback port each, or turn off the device's MIDI thru"
                )
            self._ports.wait(now_ns + 10 * MS_NS)

    def names(self, direction: Direction) -> list[str]:
        return [port.name for (way, _), port in self._wired.items() if port and way == direction]

    def unwanted(self, setup: Setup) -> bool:
        """Whether changing to this setup would disconnect an output."""
        return any(way == "output" and part not in setup.outputs for way, part in self._wired)

    def want(self, setup: Setup) -> None:
        """Disconnect the ports that this setup no longer names. `tend` connects the new ones."""
        before = self._wired
        wanted = zip(DIRECTIONS, (setup.inputs, setup.outputs), strict=True)
        self._wired = {(way, part): before.get((way, part)) for way, parts in wanted for part in parts}
        for (direction, part), port in before.items():
            if port and (direction, part) not in self._wired:
                self._ports.disconnect(direction, port.address)

    def tend(self) -> bool:
        """Reconnect what has come back. True if something that could be holding keys down has gone."""
        heard = self._ports.heard()
        gone, self._heard = self._heard - heard, heard
        named = {port.address for port in self._wired.values() if port}
        for address in sorted(gone - named):
            self.notices.append(
                Notice(f"{address} has gone; any keys and pedal that it held are released", "info")
            )
        for (direction, part), port in self._wired.items():
            if port and port.address in self._ports.connected(direction):
                continue
            found = self._find_again(direction, part)
            if found and self._connect(direction, found):
                self.notices.append(Notice(f"connected to {found.name}", "info"))
                self._wired[direction, part] = found
            elif port:
                self.notices.append(Notice(f"{port.name} is unplugged; waiting for it to come back"))
                self._wired[direction, part], self._last_names[direction, part] = None, port.name
        return bool(gone)

    def _find_again(self, direction: Direction, part: str) -> Port | None:
        """The port to connect to while playing. Of several devices, only the one that was used before."""
        found = matching_ports(part, self._ports.others(direction))
        if found and not _are_one_device(found):
            last_name = self._last_names.get((direction, part))
            if len(known := [port for port in found if port.name == last_name]) == 1:
                return known[0]
            notice = Notice(f"{_ambiguity(part, found)}; give enough of the name to fit only one")
            if notice not in self._told:
                self._told.add(notice)
                self.notices.append(notice)
            return None
        return found[0] if found else None
