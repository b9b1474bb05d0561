"""Another process plays into the real ports, and listens to what comes back."""

import subprocess
import sys

import mido
import pytest
from support.jack import PERIOD, RATE, Livestyle, Player, attacks, hanging, note, tune_messages

from livestyle.music.tunes import HYMN, REEL


def play(jack, daemon, messages, seconds, freewheel=True, **options):
    ports = [daemon.ready["in"]], [daemon.ready["out"]]
    with Player(jack, messages, *ports, seconds=seconds, freewheel=freewheel, **options) as player:
        return player.finish()


def converted(folder, messages, bpm, *options):
    """What `convert` gives for these messages, in seconds."""
    file = mido.MidiFile(ticks_per_beat=9600)
    track, last = file.add_track(), 0
    track.append(mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm)))
    for seconds, data in messages:
        pulse = round(seconds * bpm / 60 * 9600)
        track.append(mido.Message.from_bytes(data, time=pulse - last))
        last = pulse
    file.save(folder / "in.mid")
    command = [
        sys.executable,
        "-P",
        "-m",
        "livestyle",
        "convert",
        folder / "in.mid",
        "-o",
        folder / "out.mid",
    ]
    subprocess.run([*command, *options], check=True, capture_output=True)
    seconds, found = 0, []
    for message in mido.MidiFile(folder / "out.mid"):
        seconds += message.time
        if message.type in ("note_on", "note_off"):
            found.append((seconds, bytes(message.bin())))
    return found


def test_a_tune_comes_back_a_bar_later_as_convert_gives_it(jack, tmp_path):
    messages = tune_messages(REEL.melody, 120, bars=8)
    expected = converted(tmp_path, messages, 120, "--to", "jig")
    with Livestyle(jack, "--style", "jig") as daemon:
        assert (daemon.ready["in"], daemon.ready["out"]) == ("livestyle:in", "livestyle:out")
        heard = play(jack, daemon, messages, 21)
        assert daemon.event("bar", lambda bar: bar["bar"] == 8)["heard"]
    assert attacks(expected) != attacks(messages) and not hanging(heard)
    assert [data for _, data in attacks(heard)] == [data for _, data in attacks(expected)]
    for (frame, _), (seconds, _) in zip(attacks(heard), attacks(expected), strict=True):
        assert frame == pytest.approx((seconds + 2) * RATE, abs=2)  # the file's pulses are 2.5 frames


@pytest.mark.parametrize(("delay", "late"), [("0", 0), ("1beat", 0.5), ("1bar", 2), ("loop", 8)])
def test_two_hands_and_a_pedal_come_back_at_each_delay_as_convert_gives_them(jack, tmp_path, delay, late):
    messages = tune_messages(HYMN.melody, 120, bars=4)
    for bar, chord in enumerate([(38, 45, 50), (33, 45, 49), (38, 45, 50), (33, 45, 49)]):
        messages += [m for eighth in range(8) for m in note(2 * bar + eighth / 4, chord[eighth % 3], 0.22)]
        messages += [(2 * bar + 0.1, b"\xb0\x40\x7f"), (2 * bar + 1.95, b"\xb0\x40\x00")]
    messages.sort()
    expected = attacks(converted(tmp_path, messages, 120, "--to", "jig", "--delay", delay))
    with Livestyle(jack, "--style", "jig", "--delay", delay) as daemon:
        heard = play(jack, daemon, messages, 10 + late)

    def on_the_grid(notes):
        return sorted((round(seconds * 24), data) for seconds, data in notes)

    live = [(frame / RATE - late, data) for frame, data in attacks(heard)]
    assert on_the_grid(live) == on_the_grid(expected) != on_the_grid(attacks(messages))
    assert not hanging(heard)


@pytest.mark.parametrize("backend", ["rtmidi"], indirect=True)
def test_through_rtmidi_too(jack, backend, tmp_path):
    messages = tune_messages(HYMN.melody, 150, bars=1)
    expected = attacks(converted(tmp_path, messages, 150, "--to", "jig", "--method", "m3"))
    for _ in range(5):  # RtMidi goes by the wall clock, so a stalled machine plays it a different rhythm
        with Livestyle(jack, *backend, "--style", "jig", "--method", "m3", "--bpm", 150) as daemon:
            heard = play(jack, daemon, messages, 3.4, freewheel=False)
        delays = [
            frame / RATE - seconds for (frame, _), (seconds, _) in zip(attacks(heard), expected, strict=False)
        ]
        same = [data[1] for _, data in attacks(heard)] == [data[1] for _, data in expected]
        if same and not hanging(heard) and delays == pytest.approx([1.6] * len(expected), abs=0.05):
            return
    pytest.fail(f"heard {heard}, not {expected}")


def test_at_amount_0_every_message_is_on_its_frame_even_in_a_flood(jack):
    notes = [message for n in range(40) for message in note(n * 0.1237, 40 + n, 0.09)]
    flood = [(1 + n / 10_000, bytes([0xE1, n % 128, 64])) for n in range(10_000)]
    with Livestyle(jack, "--amount", 0, "--bpm", 100) as daemon:
        heard = play(jack, daemon, [*notes, *flood, (0.5, b"\xf0\x01\x02")], 8)
    assert [(frame, data) for frame, data in heard if data[0] & 0xE0 == 0x80] == [
        (round((seconds + 2.4) * RATE), data) for seconds, data in notes
    ]
    assert [data for _, data in heard if data[0] == 0xE1][-1] in (flood[-1][1], b"\xe1\x00\x40")


def test_instant_answers_exactly_one_period_later_also_among_clicks(jack):
    messages = [message for n in range(30) for message in note(0.48 + n * 0.2501, 60 + n % 12, 0.2)]
    with Livestyle(jack, "--delay", 0, "--amount", 0, "--click") as daemon:
        heard = [(frame, data) for frame, data in play(jack, daemon, messages, 9) if data[0] & 0x0F == 0]
    assert [frame for frame, _ in attacks(heard)] == [
        round(at * RATE) + PERIOD for at, _ in attacks(messages)
    ]
    assert not hanging(heard)


def test_cc_85_switches_style_and_only_a_program_change_is_passed_on(jack):
    controls = [(1.0, b"\xb0\x55\x02"), (3.0, b"\xc0\x01"), (5.0, b"\xb3\x55\x04")]
    with Livestyle(jack) as daemon:
        heard = play(jack, daemon, tune_messages(HYMN.melody, 120, bars=4) + controls, 11)
        daemon.event("bar", lambda bar: bar["bar"] == 4)
    bank, styles = daemon.event("status")["bank"], [bar["style"] for bar in daemon.events("bar")]
    assert (styles[1], styles[3]) == (bank[2], bank[4])
    assert [data for _, data in heard if data[0] >= 0xA0] == [b"\xc0\x01"] and not hanging(heard)


def test_bars_follow_midi_clock(jack):
    pulses = [(0.1 + n * 0.4 / 24, b"\xf8") for n in range(24 * 16)]
    notes = [message for n in range(8) for message in note(0.1 + 0.4 * n, 60 + n, 0.3)]
    with Livestyle(jack, "--amount", 0) as daemon:
        heard = play(jack, daemon, [(0, b"\xfa"), *pulses, *notes], 6.4)
    assert [frame for frame, _ in heard] == pytest.approx([(at + 1.6) * RATE for at, _ in notes], abs=1)


@pytest.mark.parametrize(
    ("timebase", "bar_seconds", "meter"),
    [((150, 3, 4), 1.2, "3/4"), ((300, 6, 8, 150), 1.2, "6/8"), (None, 2, "4/4")],
)
def test_bars_follow_jack_transport_through_a_jump(jack, timebase, bar_seconds, meter):
    notes = [message for n in range(12) for message in note(0.31 + 0.4 * n, 60 + n, 0.3)]
    moves = [(0, "start"), (7.5, 100 * RATE), (8.5, "stop")]
    with Livestyle(jack, "--amount", 0) as daemon:
        heard = play(jack, daemon, notes + note(7.2, 50, 1), 12, transport=moves, timebase=timebase)
        status = daemon.event("status", lambda status: status["state"] == "stopped")
    assert (status["clock"], status["meter"]) == ("jack", meter)
    expected = [(at + bar_seconds) * RATE for at, _ in notes]
    assert [frame for frame, _ in heard[: len(notes)]] == pytest.approx(expected, abs=1)
    assert attacks(heard)[-1][1][1] == 50 and not hanging(heard)
    assert max(beat["bar"] for beat in daemon.events("beat")) > 100 / bar_seconds
