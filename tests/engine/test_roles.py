import math
import random
from dataclasses import dataclass, replace

import pytest

from livestyle.engine.input.roles import SETTLED, Hands, Role, assign_roles

TUNE = [72, 74, 76, 77, 79, 77, 76, 72, 74, 76, 74, 71, 72, 76, 79, 72]
VIEWS = [4, 1, 0]  # quarters in view: a bar's delay, a beat's, and none


@dataclass(eq=False)
class Key:
    pitch: int
    onset: float
    end: float | None
    channel: int = 0
    velocity: int = 80


def line(pitches, step=1.0, length=0.95, start=0.0, **rest):
    onsets = [start + index * step for index in range(len(pitches))]
    return [Key(p, at, at + length * step, **rest) for p, at in zip(pitches, onsets, strict=True) if p]


def heard(keys, view=4):
    """Each key's role, and each copy's original, as the engine would settle them at 120 beats a minute."""
    waiting, hands, now = sorted(keys, key=lambda key: key.onset), Hands(), view - 0.1
    roles, originals, last_melody = {}, {}, None
    while waiting:
        now = now if view else waiting[0].onset
        seen = [key for key in waiting if key.onset <= now] if view else waiting[:1]
        settle = sum(key.onset <= now - view / 2 for key in seen)
        found, copies, hands = assign_roles(seen, hands, now, 0.5, settle)
        originals |= {
            seen[i]: last_melody if j == SETTLED else seen[j] for i, j in copies.items() if i < settle
        }
        for key, role in zip(seen[:settle], found, strict=False):
            roles[key] = role
            last_melody = key if role == Role.MELODY else last_melody
        waiting, now = waiting[settle:], now + view / 2
    return roles, originals


def assert_roles(melody, others, role, view=4):
    roles, _ = heard(melody + others, view)
    assert [roles[key] for key in melody] == [Role.MELODY] * len(melody)
    assert [roles[key] for key in others] == [role] * len(others)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("seed", range(12))
def test_a_bare_line_is_melody_in_any_register_however_it_leaps_and_overlaps(seed, view):
    rng, keys, onset = random.Random(seed), [], 0.0
    low = rng.randrange(36, 72)
    for pitch in [low, low + 2, low + 3] + [low + rng.randrange(26) for _ in range(100)]:
        step = rng.choice([0.25, 0.5, 1, 3])
        keys.append(Key(pitch, onset, onset + step + rng.uniform(-0.1, 0.2)))
        onset += step
    assert_roles(keys, [], None, view)


@pytest.mark.parametrize("figure", [[48, 55, 52, 55], [45, 52, 57, 52], [43, 47, 50, 55]])
def test_a_left_hand_is_accompaniment_through_an_introduction_and_a_rest(figure):
    melody = line(TUNE[:8], start=8) + line(TUNE[8:], start=24)
    assert_roles(melody, line(figure * 16, 0.5, 1), Role.ACCOMPANIMENT)


@pytest.mark.parametrize("view", VIEWS)
def test_a_bass_under_a_held_note_is_accompaniment(view):
    melody = line(TUNE[:4]) + line([76, 79, 74], 2, start=4)
    assert_roles(melody, line([48, 43, 48, 52, 50, 47, 43, 47, 48, 43], start=0.01), Role.ACCOMPANIMENT, view)


def test_a_melody_just_over_held_chords():
    chords = [key for pitch in (50, 62, 66) for key in line([pitch] * 3, 4, 1)]
    assert_roles(line([69, 71, 69, 67, 69, 67, 69, 71, 74, 73, 71, 69], length=1), chords, Role.ACCOMPANIMENT)


def test_a_line_goes_on_after_the_left_hand_stops():
    chords = [key for pitch in (48, 52, 55) for key in line([pitch] * 2, 4)]
    assert_roles(line(TUNE * 4), chords, Role.ACCOMPANIMENT)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("shift", "channel"), [(-12, 0), (0, 1), (-12, 1)])
@pytest.mark.parametrize("lag", [0, 0.02, -0.02])
def test_octaves_and_layers_are_copies_whichever_key_comes_first(shift, channel, lag, view):
    tune, double = line(TUNE), line([pitch + shift for pitch in TUNE], start=lag, channel=channel)
    roles, originals = heard(tune + double, view)
    # With little hindsight, the first octaves might as well be a left hand's.
    for one, other in list(zip(tune, double, strict=True))[2 if shift and view < 4 else 0 :]:
        assert sorted([roles[one], roles[other]]) == [Role.MELODY, Role.COPY]
        assert originals.get(one) is other or originals.get(other) is one


def test_the_layer_of_a_left_hand_is_accompaniment():
    left = [key for channel in (0, 1) for key in line([48, 55, 52, 55] * 8, 0.5, channel=channel)]
    assert_roles(line(TUNE), left, Role.ACCOMPANIMENT)


def test_key_switches_are_neither_melody_nor_harmony():
    switches = [Key(pitch, at, at + 0.2) for pitch, at in [(24, 0.7), (26, 4.5), (24, 12.75)]]
    assert_roles(line(TUNE, start=1), switches, Role.NEITHER)


def test_a_trackers_blips_are_neither():
    tune = line([pitch - 12 for pitch in TUNE], length=0.9)
    blips = [Key(key.pitch + 12, key.onset - 0.04, key.onset) for key in tune[3::5]]
    blips += [Key(key.pitch - 1, key.end, key.end + 0.05, velocity=20) for key in tune[5::5]]
    assert_roles(tune, blips, Role.NEITHER)


def test_an_end_that_has_not_come_is_not_looked_at():
    rng = random.Random(1)
    for _ in range(100):
        onsets = sorted(rng.uniform(0, 4) for _ in range(12))
        keys = [Key(rng.randrange(30, 90), at, at + rng.expovariate(1)) for at in onsets]
        known = [replace(key, end=key.end if key.end <= 4 else None) for key in keys]
        one, other = (assign_roles(each, Hands(), 4, 0.5, 6) for each in (keys, known))
        assert (one.roles, one.originals, one.hands[1:]) == (other.roles, other.originals, other.hands[1:])


def test_any_presses_give_copies_of_melody_presses_and_a_small_state():
    rng, hands, copies = random.Random(2), Hands(), 0
    for bar in range(300):
        onsets = sorted(
            4 * bar + rng.randrange(8) / 2 + rng.uniform(0, 0.1) for _ in range(rng.randrange(40))
        )
        ends = [rng.choice([None, at, at + 0.4, at + 0.4, at + 9]) for at in onsets]
        pitches = [rng.choice([0, 48, 60, 72, 84, 76, 127]) for _ in onsets]
        keys = list(map(Key, pitches, onsets, ends, [rng.randrange(2) for _ in onsets]))
        roles, originals, hands = assign_roles(keys, hands, 4 * bar + 4, 0.5, len(keys))
        assert set(originals) == {index for index, role in enumerate(roles) if role == Role.COPY}
        assert all(index == SETTLED or roles[index] == Role.MELODY for index in originals.values())
        assert len(hands.recent) <= 32
        copies += len(originals)
    assert copies


def test_the_network_sleeps_through_a_bare_line():
    assert not assign_roles(line(TUNE), Hands(), math.inf, 0.5, 16).hands.memory
    assert assign_roles([Key(48, 0, 4), *line(TUNE)], Hands(), math.inf, 0.5, 16).hands.memory


@pytest.mark.parametrize("drops", [(3,), (9,), (4, 7)])
def test_a_tune_in_thirds_sixths_or_chords_is_its_top_notes(drops):
    tune = [pitch - 10 for pitch in TUNE]
    lower = [key for drop in drops for key in line([pitch - drop for pitch in tune], 0.5)]
    assert_roles(line(tune, 0.5), lower, Role.ACCOMPANIMENT)
