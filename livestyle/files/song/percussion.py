"""Which channels of a score play percussion, whose note numbers name drums and not pitches."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter

from livestyle.engine.midi import CONTROL, DRUM_CHANNEL, NOTE_ON, PROGRAM, SYSEX
from livestyle.files.formats.midi import PORT, Event, Score

_BANK, _DATA_ENTRY, _NRPN, _RPN_LOW, _RPN_HIGH = 0, 6, (98, 99), 100, 101
_MPE_RPN = [0, 6]
_GM2_KITS, _GM2_VOICES, _XG_EFFECTS, _XG_KITS = 120, 121, 64, (126, 127)  # banks
# Agogo, woodblock, taiko, toms, synth drum, cymbal and the sound effects. Steel drums play tunes.
_UNPITCHED_PROGRAMS = {113, *range(115, 128)}
_GS_BLOCK_CHANNELS = (DRUM_CHANNEL, *range(9), *range(10, 16))
_FEWEST_ROTATING_CHANNELS = 5


def find_percussion(score: Score) -> set[tuple[int, int]]:
    """Return the (track, channel) pairs, both counted from 0, most of whose notes are percussion.

    That is channel 10, unless the file makes it melodic or it is part of an MPE zone, and any channel
    that a GM, GM2, GS or XG message gives a drum kit or an unpitched sound.
    """
    ports: dict[bytes, list[int]] = defaultdict(list)  # each has its own channels
    for number, track in enumerate(score.tracks):
        ports[next((message[2:] for _, message in track if message[:2] == PORT), b"\0")].append(number)
    votes: Counter[tuple[int, int]] = Counter()
    for numbers in ports.values():
        votes.update(_votes(score, numbers))
    return {
        (track, channel)
        for (track, channel), vote in votes.items()
        if vote > 0
        and not (channel == DRUM_CHANNEL and any(channel in zone for zone in mpe_zones(score.tracks[track])))
    }


def _votes(score: Score, numbers: list[int]) -> Counter[tuple[int, int]]:
    """Return, for each track and channel of one port, how many more of its notes are percussion than not."""
    events = [(pulse, message, number) for number in numbers for pulse, message in score.tracks[number]]
    settings = sorted([event for event in events if _sets_sound(event[1])], key=itemgetter(0))
    # Each note is counted under the number of settings before it, which includes those at its own pulse.
    pulses = [pulse for pulse, _, _ in settings]
    counts = Counter(
        [(bisect_right(pulses, pulse), number, m[0] & 15) for pulse, m, number in events if _is_attack(m)]
    )
    synthesiser, heard, votes = _Synthesiser(), 0, Counter[tuple[int, int]]()
    for (settings_before, number, channel), count in sorted(counts.items()):
        for _, message, _ in settings[heard:settings_before]:
            synthesiser.hear(message)
        heard = settings_before
        votes[number, channel] += count if synthesiser.is_unpitched(channel) else -count
    return votes


def mpe_zones(track: list[Event]) -> list[range]:
    """Return the channels of each MPE zone of a track. A recording often lacks the message for one."""
    return _declared_zones(track) or ([range(16)] if _goes_round_channels(track) else [])


def _declared_zones(track: list[Event]) -> list[range]:
    zones: dict[int, range] = {}
    selected = {0: [-1, -1], 15: [-1, -1]}  # the RPN of each channel that can manage a zone
    for _, message in track:
        if message[0] in (CONTROL, CONTROL | 15):
            manager, (_, control, value) = message[0] & 15, message
            if control in (_RPN_HIGH, _RPN_LOW):
                selected[manager][control == _RPN_LOW] = value
            elif control in _NRPN:
                selected[manager] = [-1, -1]
            elif control == _DATA_ENTRY and selected[manager] == _MPE_RPN and 0 < value < 16:
                zones[manager] = range(15 - value, 16) if manager else range(value + 1)
    return list(zones.values())


def _goes_round_channels(track: list[Event]) -> bool:
    """Return whether many channels with one sound take equal turns at the notes."""
    attacks = [(pulse, message[0] & 15) for pulse, message in track if _is_attack(message)]
    counts = Counter(channel for _, channel in attacks)
    return (
        len(counts) >= _FEWEST_ROTATING_CHANNELS
        and max(counts.values()) <= 2 * len(attacks) / len(counts) + 1
        and sum(one[1] != other[1] for one, other in pairwise(attacks)) > 0.85 * (len(attacks) - 1)
        and len({pulse for pulse, _ in attacks}) > 0.6 * len(attacks)  # a band strikes together
        and len({message[1] for _, message in track if message[0] & 0xF0 == PROGRAM}) <= 1
    )


def _is_attack(message: bytes) -> bool:
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def _sets_sound(message: bytes) -> bool:
    kind = message[0] & 0xF0
    return kind == PROGRAM or message[0] == SYSEX or (kind == CONTROL and message[1] == _BANK)


@dataclass
class _Synthesiser:
    """What a sound module remembers about the sound of each channel."""

    is_gs: bool = False
    is_xg: bool = False
    kits: dict[int, bool] = field(default_factory=dict)  # where a message has said so, either way
    banks: dict[int, int] = field(default_factory=dict)
    programs: dict[int, int] = field(default_factory=dict)
    gs_channels: dict[int, int] = field(default_factory=dict)  # of the blocks that were given another

    def is_unpitched(self, channel: int) -> bool:
        bank = self.banks.get(channel, 0)
        if self.is_gs and not self.is_xg and bank in _XG_KITS:  # in GS these banks hold the MT-32's sounds
            return self.kits.get(channel, channel == DRUM_CHANNEL)
        return (
            bank in (_GM2_KITS, *_XG_KITS)
            or (bank == _XG_EFFECTS and self.is_xg)
            # Many files send bank 0 to channel 10 and still mean drums, so only GM2's bank overrides it.
            or self.kits.get(channel, channel == DRUM_CHANNEL and bank != _GM2_VOICES)
            or self.programs.get(channel) in _UNPITCHED_PROGRAMS
        )

    def hear(self, message: bytes) -> None:
        match list(message[:16]):
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, 0x00, 0x7F, *_]:  # GS reset
                self.is_gs, self.kits = True, {}
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, block, 0x02, channel, *_] if block >> 4 == 1:
                self.gs_channels[block & 15] = channel
                if block & 15 == 0:  # the block that plays drums from the start
                    self.kits[channel] = True
            case [0xF0, 0x41, _, 0x42, 0x12, 0x40, block, 0x15, kit, *_] if block >> 4 == 1:
                self.kits[self.gs_channels.get(block & 15, _GS_BLOCK_CHANNELS[block & 15])] = kit > 0
            case [0xF0, 0x43, _, 0x4C, 0x00, 0x00, 0x7E, *_]:  # XG on
                self.is_xg, self.kits = True, {}
            case [0xF0, 0x43, _, 0x4C, 0x08, channel, 0x07, mode, *_]:
                self.kits[channel] = mode > 0
            case [0xF0, 0x43, _, 0x4C, 0x08, channel, 0x01, bank, *_]:
                self.banks[channel] = bank
            case [status, program] if status & 0xF0 == PROGRAM:
                self.programs[status & 15] = program
            case [status, _, bank] if status & 0xF0 == CONTROL:
                self.banks[status & 15] = bank
