"""ALSA, macOS and Windows, on a pretend python-rtmidi that behaves as its source says."""

import sys
import time
from collections import deque
from types import SimpleNamespace

import pytest

from livestyle.engine.setup import Setup
from livestyle.errors import LivestyleError
from livestyle.live.ports import NoMidiSystem, Port
from livestyle.live.rtmidi_ports import RtMidiPorts
from livestyle.live.wiring import Wiring, matching_ports
from livestyle.music.timeline import MS_NS

APIS = ["core", "alsa", "winmm"]


@pytest.fixture
def system(monkeypatch):
    system = SimpleNamespace(sources=[], destinations=[], open=[], sent=[], loopbacks=set())

    class Port:
        def __init__(self, api, client, queue=None):
            self.api, self.client, self.peer, self.queue = APIS[api], client, None, deque()
            self.sees, self.seen_in = system.sources, system.destinations
            if queue is None:
                self.sees, self.seen_in = self.seen_in, self.sees
            system.open.append(self)

        def get_ports(self, encoding):
            return [f"{name} {n}" if self.api == "winmm" else name for n, name in enumerate(self.sees)]

        def open_virtual_port(self, name):
            assert self.api != "winmm"
            self.seen_in.append(f"{self.client}:{name} 130:0" if self.api == "alsa" else name)
            self.peer = "virtual"

        def open_port(self, index, name):
            self.peer = self.sees[index]

        def send_message(self, data):
            system.sent.append((self.peer, data, time.perf_counter_ns()))
            if self.peer in system.loopbacks:
                system.play(self.peer, data)

        def get_message(self):
            return self.queue.popleft() if self.queue else None

        def ignore_types(self, **kinds):
            assert not any(kinds.values())

        def close_port(self):
            self.peer = None

        def delete(self):
            system.open.remove(self)

    def play(peer, data, gap=0.0):
        for port in system.open:
            if port.peer == peer and port.sees is system.sources:
                port.queue.append((list(data), gap))

    system.play = play
    module = SimpleNamespace(
        MidiIn=Port,
        MidiOut=Port,
        RtMidiError=OSError,
        InvalidPortError=KeyError,
        get_compiled_api=lambda: range(3),
        get_api_name=APIS.__getitem__,
    )
    monkeypatch.setitem(sys.modules, "rtmidi", module)
    return system


def wired(api, **names):
    ports, notices = RtMidiPorts(api), []
    wiring = Wiring(ports, notices)
    wiring.start(Setup(**names), has_page=False)
    return ports, wiring, notices


@pytest.mark.parametrize("api", ["alsa", "core"])
def test_virtual_ports_have_the_usual_names_and_are_not_offered_as_others(system, api):
    ports = RtMidiPorts(api)
    assert (ports.input_name, ports.output_name) == ("livestyle:in", "livestyle:out")
    assert ports.others("input") == ports.others("output") == []
    ports.close()
    assert system.open == []


def test_a_missing_package_or_api_is_named(system, monkeypatch):
    with pytest.raises(LivestyleError, match="no API 'oss' here; choose from core, alsa, winmm"):
        RtMidiPorts("oss")
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    with pytest.raises(NoMidiSystem, match="pip install python-rtmidi"):
        RtMidiPorts(None)


def test_windows_needs_two_loopback_ports(system):
    system.sources[:] = system.destinations[:] = system.loopbacks = ["To Livestyle", "From Livestyle"]
    with pytest.raises(NoMidiSystem, match="loopMIDI"):
        wired("winmm")
    with pytest.raises(LivestyleError, match="To Livestyle sends back all"):
        wired("winmm", inputs=("to live",), outputs=("To Livestyle",))
    _, wiring, _ = wired("winmm", inputs=("to live",), outputs=("from live",))
    assert wiring.names("input") + wiring.names("output") == ["To Livestyle", "From Livestyle"]


def test_one_instrument_may_be_both_input_and_output(system):
    system.sources[:] = system.destinations[:] = ["Piano à queue"]
    _, wiring, _ = wired("core", inputs=("PIANO À",), outputs=("piano",))
    assert wiring.names("input") == wiring.names("output") == ["Piano à queue"]


def test_a_keyboard_is_found_again_under_new_numbers_and_no_client_leaks(system):
    system.sources += ["Midi Through:Port-0 14:0", "Keys:MIDI 1 24:0"]
    ports, wiring, notices = wired("alsa", inputs=("keys",))
    clients = len(system.open)
    assert not wiring.tend()
    system.sources.remove("Keys:MIDI 1 24:0")
    assert wiring.tend() and ["unplugged" in notice.text for notice in notices] == [True]
    system.sources.append("Keys:MIDI 1 28:0")
    assert not wiring.tend() and notices[-1].text == "connected to Keys:MIDI 1"
    system.play("Keys:MIDI 1 28:0", b"\x90\x3c\x40")
    assert [data for _, data in ports.receive()[1]] == [b"\x90\x3c\x40"]
    assert len(system.open) == clients


def listening(wanted):
    wiring = Wiring(RtMidiPorts("alsa"), [])
    wiring.start(Setup(inputs=(wanted,)), has_page=False)
    return wiring


@pytest.mark.parametrize(
    ("saved", "now"),
    [
        ("Keys 49:Keys 49 MIDI 2 24:1", "Keys 49:Keys 49 MIDI 2 28:1"),
        (
            "FLUID Synth (812):Synth input port (812:0) 128:0",
            "FLUID Synth (97):Synth input port (97:0) 129:0",
        ),
    ],
)
def test_a_saved_alsa_name_matches_when_its_numbers_have_changed(system, saved, now):
    system.sources += ["Keys 61:Keys 61 MIDI 2 24:1", "Keys 49:Keys 49 MIDI 1 28:0", now]
    assert listening(saved).names("input") == [now.rpartition(" ")[0]]


def test_a_saved_name_from_a2jmidid_matches_too_and_a_whole_name_beats_a_part():
    bridged, short, long = (
        Port(name, name) for name in ("a2j:Keys [28] (capture): MIDI 1", "keys", "keys 2")
    )
    assert matching_ports("a2j:Keys [20] (capture): MIDI 1", [short, bridged]) == [bridged]
    assert matching_ports("KEYS", [long, short]) == [short]


def test_a_port_that_the_rig_no_longer_names_is_let_go(system):
    system.sources += ["Keys:out 20:0"]
    listening("keys").want(Setup())
    assert "Keys:out 20:0" not in [port.peer for port in system.open]


def test_a_name_that_fits_two_devices_is_refused_and_their_numbers_tell_twins_apart(system):
    system.sources += ["Keys:Keys MIDI 1 20:0", "Keys:Keys MIDI 1 24:0"]
    with pytest.raises(LivestyleError, match="20:0, Keys:Keys MIDI 1 24:0"):
        listening("keys")
    listening("24:0")
    assert "Keys:Keys MIDI 1 24:0" in [port.peer for port in system.open]


def test_of_one_devices_ports_the_first_is_taken_with_a_notice(system):
    system.sources += ["Keys:Keys MIDI 20:0", "Keys:Keys DAW 20:1"]
    wiring = listening("keys")
    assert wiring.names("input") == ["Keys:Keys MIDI"] and "Keys DAW" in wiring.notices[0].text


def test_after_unplugging_only_the_same_device_is_taken_of_two_that_fit(system):
    system.sources += ["Keys B:out 20:0"]
    wiring = listening("keys")
    for sources, names in [
        ([], []),
        (["Keys A:out 20:0", "Keys C:out 24:0"], []),
        (["Keys A:out 20:0", "Keys B:out 28:0"], ["Keys B:out"]),
    ]:
        system.sources[:] = sources
        wiring.tend()
        wiring.tend()
        assert wiring.names("input") == names
    assert sum("fits several" in notice.text for notice in wiring.notices) == 1


def test_windows_renumbering_its_ports_is_not_an_unplugging(system):
    system.sources[:], system.destinations[:] = ["Pads", "Keys"], ["Synth"]
    _, wiring, notices = wired("winmm", inputs=("keys",), outputs=("synth",))
    system.sources.remove("Pads")
    assert not wiring.tend() and not notices


def test_input_keeps_the_drivers_gaps_when_it_is_polled_late(system):
    ports = RtMidiPorts("alsa")
    system.play("virtual", b"\xf8")
    ((first_ns, _),) = ports.receive()[1]
    time.sleep(0.03)
    system.play("virtual", b"\xf8", 0.01)
    system.play("virtual", b"\xf8", 0.01)
    assert [time_ns - first_ns for time_ns, _ in ports.receive()[1]] == [10 * MS_NS, 20 * MS_NS]


def test_a_note_after_an_unended_sysex_is_still_heard(system):
    ports = RtMidiPorts("alsa")
    system.play("virtual", b"\xf0\x01\x02\x90\x3c\x40")
    assert [data for _, data in ports.receive()[1]] == [b"\x90\x3c\x40"]


def test_a_burst_is_spread_out_and_closing_plays_all_of_it_in_order(system):
    ports = RtMidiPorts("alsa")
    burst = [bytes([0x80 | n // 128, n % 128, 0]) for n in range(1000)]
    due_ns = ports.receive()[0] + 5 * MS_NS
    for data in burst:
        ports.send(due_ns, data)
    ports.close()
    _, sent, times_ns = zip(*system.sent, strict=True)
    assert list(sent) == burst and times_ns[0] >= due_ns
    assert min(later - earlier for earlier, later in zip(times_ns, times_ns[200:], strict=False)) > 5 * MS_NS
