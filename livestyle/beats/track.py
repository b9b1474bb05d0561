"""The beats of a whole performance that kept to no click."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.beats.bars import evidence_by_beat, on_ticks
from livestyle.beats.network import BEAT_SECONDS, judgement, load_network, within_beat
from livestyle.beats.search import EASY_BEAT_SECONDS, NO_READINGS, Manner, Weights
from livestyle.beats.signs import Count, Floats, Playing, mapped, played_signs
from livestyle.music import touch
from livestyle.music.meter import BEAT_TICKS

WEIGHTS = Weights(place=1.3, gap=0.4, tempo=0.2, change_cost=6, restart_cost=28)
MANNERS = (
    Manner(touch.TIGHT, 0.002, 0.003, 0.1),
    Manner(touch.USUAL, 0.006, 0.004, 0.6),
    Manner(touch.LOOSE, 0.008, 0.012, 0.1),
    Manner(touch.TIGHT, 0.025, 0.025, 0.1),
    Manner(touch.SWAYING, 0.07, 0.07, 0.1),
)
_WIDTH, _MARGIN = 96, 20.0
# Nobody counts so slowly unless the beats are finely divided, so plainer music is heard at twice the tempo.
_SLOW_SECONDS, _PLAIN_SHARE = 1.0, 0.85
_HINT_PULL = 10.0  # what an onset costs at twice or half the tempo that the file suggests
_SLOW_PULL = 0.1  # and at half the tempo that is easy to tap


class Tracked(NamedTuple):
    seconds: Floats  # of each beat, from one at or before the first note to one after the last note starts
    compound: bool  # whether the beats divide in three
    evidence: Floats  # what the network heard of each beat's place in the bar, as `evidence_by_beat`
    confidence: float  # from 0 to 1: how well the network agrees with these beats


def track_beats(playing: Playing, count: Count | None = None, beat_seconds: float | None = None) -> Tracked:
    """The likeliest beats of playing that is timed in seconds. The meter and the rough tempo may be known."""
    search, readings = WEIGHTS.search(MANNERS, _WIDTH, _MARGIN), NO_READINGS
    octaves = np.log2(BEAT_SECONDS / (beat_seconds or EASY_BEAT_SECONDS))
    hint = -_HINT_PULL * octaves**2 if beat_seconds else -_SLOW_PULL * octaves.clip(0) ** 2
    paths: list[NDArray[np.void]] = []
    heard, compound = [], 0.0
    for block in playing.blocks():
        firsts, signs = played_signs(block, count, beat_seconds)
        judged = judgement(load_network("played").whole(signs))
        places, gaps, tempos = WEIGHTS.scores(judged, within_beat(judged.places))
        times = np.add.reduceat(block.notes[:, 0], firsts) / np.diff(firsts, append=len(block.notes))
        history = []
        for row in zip(times.tolist(), places, gaps, (tempos + hint).astype(np.float32), strict=True):
            history.append(readings := search.advance(readings, *row))
        path = _best_path(history)
        if not paths:  # a new start may lie on any tick of the beat, so count from the beat before it
            shift = path["tick"][0] // BEAT_TICKS * BEAT_TICKS
            path["tick"] -= shift
            readings["tick"] -= shift
        paths.append(path)
        heard.append(on_ticks(path["tick"].astype(np.int64), judged.places))
        compound += float(np.sum(judged.compound[:, 1] - judged.compound[:, 0]))
        readings = readings[:1]
    path = np.concatenate(paths)
    seconds = _beat_seconds(path)
    usual_seconds = float(np.median(np.diff(seconds)))
    is_plain = np.mean(path["tick"] % (BEAT_TICKS // 2) == 0) > _PLAIN_SHARE
    if not beat_seconds and usual_seconds > _SLOW_SECONDS and is_plain:
        return track_beats(playing, count, usual_seconds / 2)
    confidence = float(np.mean(np.concatenate([np.exp(logs).sum(axis=1) for _, logs in heard])))
    is_compound = count.compound if count else compound > 0
    return Tracked(seconds, is_compound, evidence_by_beat(heard, len(seconds)), confidence)


def _best_path(history: list[NDArray[np.void]]) -> NDArray[np.void]:
    """The best last reading and its ancestors, each with its time corrected by what came after it."""
    path, index = np.empty(len(history), dtype=NO_READINGS.dtype), 0
    for step in reversed(range(len(history))):
        path[step] = reading = history[step][index]
        index = int(reading["parent"])
    seconds, expected, blame = (path[name].tolist() for name in ("seconds", "expected_seconds", "blame"))
    for step in reversed(range(1, len(path))):
        seconds[step - 1] += blame[step] * (seconds[step] - expected[step])
    path["seconds"] = seconds
    return path


def _beat_seconds(path: NDArray[np.void]) -> Floats:
    """The times of the beats, between those of the onsets."""
    ticks = path["tick"]
    # Of onsets on one tick the last is the main one, and the others are its grace notes.
    main = np.diff(ticks, append=ticks[-1] + 1) > 0
    known_ticks, seconds, tick_seconds = ticks[main], path["seconds"][main], path["tick_seconds"]
    before, after = seconds[0] - BEAT_TICKS * tick_seconds[0], seconds[-1] + BEAT_TICKS * tick_seconds[-1]
    known_ticks = np.concatenate([[ticks[0] - BEAT_TICKS], known_ticks, [ticks[-1] + BEAT_TICKS]])
    beat_ticks = np.arange(0.0, ticks[-1] + BEAT_TICKS + 1, BEAT_TICKS)
    beats = mapped(beat_ticks, known_ticks, np.concatenate([[before], seconds, [after]]))
    shortest = BEAT_SECONDS[0] / 2 * np.arange(len(beats))
    return np.maximum.accumulate(beats - shortest) + shortest
