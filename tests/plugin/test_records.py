"""The helper's end of the shared memory, given records that no sane host would cause."""

import math
import random
from contextlib import suppress

import pytest

from livestyle.live.timing import TimingLoop
from livestyle.live.wiring import Wiring
from livestyle.plugin.front import Front
from livestyle.plugin.host import Host
from livestyle.plugin.in_place import InPlace
from livestyle.plugin.parameters import Condition
from livestyle.plugin.ports import HostPorts
from livestyle.plugin.records import Kind, Record, unpacked
from livestyle.plugin.styles import Styles

RATE = 48_000
ODD = (math.nan, math.inf, -math.inf, 0, -1, 1e300, 1e-300, 1, 2, 3, 4, 6, 8, 120, 999, 1e6)


class Enough(Exception):
    pass


class RandomRings:
    """Each wait lets one block of random records pass."""

    def __init__(self, seed, latency_seconds, blocks):
        self._random, self._blocks, self._frame = random.Random(seed), blocks, 512
        self._records = [
            Record(0, Kind.BEGIN, 1, (RATE, latency_seconds * RATE)),
            Record(0, Kind.PACE, seed % 2, (512,)),
        ]
        self.written = []

    def frame(self):
        return self._frame

    def read(self, frame):
        records, self._records = self._records, []
        return unpacked(b"".join(record.packed() for record in records))

    def write(self, records):
        self.written += unpacked(b"".join(record.packed() for record in records))

    def wait(self, milliseconds):
        if not self._blocks:
            raise Enough
        start, self._blocks = self._frame, self._blocks - 1
        self._frame += self._random.randrange(1, RATE // 2)
        frames = sorted(self._random.randrange(start, self._frame) for _ in range(self._random.randrange(6)))
        self._records += map(self._record, frames)

    def _record(self, frame):
        pick, chance = self._random.choice, self._random.random
        if chance() < 0.75:
            word = pick([0x90, 0x80, 0x90, 0xB0]) | pick(range(60, 68)) << 8 | pick([0, 80, 127]) << 16
            return Record(frame, Kind.MIDI, word if chance() < 0.9 else self._random.getrandbits(32))
        sane = (frame / RATE, frame / RATE * 2, 0, 120, 4, 4, 0, 0)
        values = tuple(value if chance() < 0.7 else pick(ODD) for value in sane)
        kind = pick([Kind.POSITION, Kind.POSITION, Kind.PARAMETER, self._random.randrange(1, 12)])
        if kind == Kind.PARAMETER:
            return Record(frame, kind, pick([0, 1, 2, 3, 4, 5, 8, 9, 12, 99]), (pick(ODD),))
        return Record(frame, kind, pick([0, 1, 1, 3]), values)


@pytest.fixture(scope="module")
def styles():
    return Styles(lambda notice: None)


def fuzz(styles, seed, latency_seconds, blocks=80):
    rings = RandomRings(seed, latency_seconds, blocks)
    host = Host(rings, ["jig", "jazz", "missing"])
    front = Front(host)
    host.begin()
    with suppress(Enough):
        if latency_seconds:
            InPlace(host, styles, front).run()
        else:
            ports = HostPorts(host, styles, front)
            TimingLoop(ports, Wiring(ports, []), styles.store, front, record=False).run()
    assert not [record for record in rings.written if record[1:3] == (Kind.STATUS, Condition.FAULT)]
    answers = [record for record in rings.written if record.kind == Kind.COVERED]
    assert answers[-1].values[0] == rings.frame()
    assert all(0x80 <= record.word & 0xFF < 0xF0 for record in rings.written if record.kind == Kind.MIDI)


@pytest.mark.parametrize("latency_seconds", [0, 6])
@pytest.mark.parametrize("seed", range(4))
def test_nonsense_neither_stops_the_helper_nor_makes_it_fall_behind(styles, seed, latency_seconds):
    fuzz(styles, seed, latency_seconds)
