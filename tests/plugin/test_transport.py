"""The plugin in a third-party host: whatever the transport does, it gives `convert`'s notes in place."""

import pytest
from support.daw import Clip, Daw, assert_same, between, paired
from support.jack import hanging
from support.midi_files import line
from support.systems import posix_only

from livestyle.music.tunes import HYMN, REEL

CLIP = Clip.of(REEL)
WALTZ = line([67, 69, 71, 72, 71, 69, 67, 64, 62], start=16)
CHANGING = Clip(CLIP.rows + WALTZ, ((0, 120), (8, 90), (16, 150)), ((0, 4, 4), (16, 3, 4)))


@pytest.mark.parametrize(
    ("plugin_format", "rate", "block"),
    [("vst3", 44_100, 64), ("vst3", 96_000, 4096), ("lv2", 48_000, 333), ("lv2", 88_200, 1024)],
)
def test_a_fresh_plugin_gives_the_jig_of_convert_in_place(bundles, plugin_format, rate, block):
    clip = Clip.of(REEL, bpm=97)
    with Daw(bundles[plugin_format], rate, block) as daw:
        heard = paired(daw.play(clip))
    assert_same(heard, paired(clip.converted()), rate)
    assert [note.pitch for note in heard] != [note.pitch for note in paired(clip.messages())]


def test_tempo_and_meter_change(daw):
    assert_same(paired(daw.play(CHANGING)), paired(CHANGING.converted()))


def test_changes_that_are_told_a_whole_latency_late_still_act_at_their_places(bundles):
    with Daw(bundles["vst3"], block=500) as daw:
        heard, wanted = daw.play(CHANGING, ahead=6), CHANGING.converted()
    for quarters in [(0, 4), (8, 12), (16, 99)]:  # the bar before a change could not see past it
        start, end = map(CHANGING.seconds, quarters)
        assert_same(between(heard, start, end), between(wanted, start, end))


def test_a_tempo_change_inside_a_block_is_traced_to_its_place(daw):
    clip = CLIP._replace(tempos=((0, 101), (6, 137)))
    assert_same(paired(daw.play(clip)), paired(clip.converted()))


def test_starting_mid_song_keeps_the_songs_bar_lines(daw):
    clip = Clip([row for row in Clip.of(REEL, start=40).rows if row[1] >= 41])
    heard = daw.play(clip, start=20.3)
    assert_same(between(heard, 0, shift=20.3), paired(clip.converted()))


@pytest.mark.parametrize("announced", [True, False])
def test_every_pass_of_a_loop_is_the_clip_converted(daw, announced):
    for _ in range(4):
        daw.play(CLIP, 8, loop=(0, 8 * daw.rate) if announced else None, messages=looped(CLIP))
    wanted = [note._replace(end=min(note.end, 8)) for note in paired(CLIP.converted())]
    for start in (0, 8, 16):
        assert_same(between(daw.heard, start, start + 8, -start), wanted)


def looped(clip):
    """A host sends the last release of a pass just before it wraps."""
    return [(min(seconds, clip.length - 1e-4), data) for seconds, data in clip.messages()]


def test_a_locate_ends_the_old_place_and_starts_the_new(daw):
    daw.play(Clip([(72, 0, 8), (74, 8, 1)]), 1.3)  # and the host forgets to release that note
    later = Clip.of(HYMN, start=16)
    daw.play(later, start=8)
    assert max(note.end for note in between(daw.heard, 0, 1.3)) <= 1.3 + 1e-3
    assert_same(between(daw.heard, 1.3, shift=8 - 1.3), paired(later.converted()))


def test_stop_silences_at_once_and_drops_what_was_on_its_way(daw):
    heard = daw.play(CLIP, 7.05, messages=[(0, b"\xb0\x40\x7f"), *CLIP.messages()])
    assert len(hanging(heard)) > 1
    assert not hanging(heard + daw.stop())
    assert daw.play(CLIP, 8, messages=[], rolling=False) == []


def test_while_stopped_the_first_note_is_the_downbeat_at_the_hosts_tempo(daw):
    clip = Clip.of(REEL, bpm=100)
    late = [(seconds + 0.7, data) for seconds, data in clip.messages()]
    heard = daw.play(clip, 22, messages=late, rolling=False)
    assert_same(between(heard, 0, shift=-0.7), paired(clip.converted()))


@posix_only("a host that takes up a new latency, which minihost under Wine does not")
def test_too_little_latency_passes_the_notes_and_says_how_much_is_needed(daw):
    clip = Clip.of(REEL, 2, bpm=40)
    assert_same(paired(daw.play(clip)), paired(clip.messages()))
    advice = daw.get("Status")
    assert advice.startswith("Raise Latency to ")
    daw.set("Latency", needed := int(advice.split()[-2]))
    daw.settle(needed)
    assert_same(paired(daw.play(clip)), paired(clip.converted()))
    assert daw.get("Status") == "Restyling"


@pytest.mark.parametrize(("number", "unit", "seconds"), [(1, "Bars", 2), (2, "Beats", 1), (0, "Beats", 0)])
@posix_only("a host that takes up a new latency, which minihost under Wine does not")
def test_live_reports_no_latency_and_answers_after_the_delay(daw, number, unit, seconds):
    for name, value in {"Mode": "Live", "Delay": number, "Delay unit": unit}.items():
        daw.set(name, value)
    daw.settle(0)
    heard = between(daw.play(CLIP, 12), 0, shift=-seconds)
    # With no delay the engine waits a moment before each added note, to see that the key is still down.
    assert_same(heard, paired(CLIP.converted("--delay", f"{number}{unit}")), slack=0 if number else 0.003)


@posix_only("a host that takes up a new latency, which minihost under Wine does not")
def test_live_with_the_loop_as_delay_answers_each_pass_during_the_next(daw):
    daw.set("Mode", "Live")
    daw.set("Delay unit", "Loop")
    daw.settle(0)
    for _ in range(2):
        daw.play(CLIP, 8, messages=looped(CLIP))
    assert not between(daw.heard, 0, 8)
    assert_same(between(daw.heard, 8, 14, -8), between(CLIP.converted("--delay", "4bars"), 0, 6))
