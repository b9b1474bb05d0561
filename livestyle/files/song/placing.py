"""Placing the bar lines of a MIDI file: keep its own, move them, or find new ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from livestyle.beats.bars import find_bars, grid_evidence, shift_odds, steady_evidence
from livestyle.beats.check import check_bar_lines
from livestyle.beats.signs import Count, Floats, Playing, drum_pitch
from livestyle.beats.steady import FEWEST_TO_JUDGE, Offset, find_offset, is_sequenced, keeps_time
from livestyle.beats.track import track_beats
from livestyle.files.formats.limits import MAX_BARS, check_limit
from livestyle.files.formats.midi import TIME_SIGNATURE, Score
from livestyle.files.song.beats import Beats, bar_meters, beat_lines, usual_meter
from livestyle.files.song.instruments import Instrument
from livestyle.files.song.sustain import pedal_spans
from livestyle.music.meter import BEAT_TICKS, Meter
from livestyle.music.timeline import SECOND_NS, BarLines, TempoMap, bpm_at

_RESTYLED_TRACK = "Restyled"  # of a take; it is on the grid however freely the melody was played
_MAX_TRACKED_SECONDS = 100_000
# A steady lag up to this is the player's or the instrument's, and no fault of the grid.
_TIGHT_LAG_SECONDS, _LOOSE_LAG_SECONDS = 0.03, 0.06
_METER_ONSETS = 224  # heard to find the meter of a file that states none
_CLIP_BEATS = 36  # in so short a file, bar lines that are unsure are no better than its own
_SAME_BEAT_SECONDS = 0.07
_SURE_BEATS, _SURE_BARS, _ANY_BEAT, _PLAIN_METER = 0.45, 0.6, 0.2, 0.8  # confidences


class Placed(NamedTuple):
    lines: BarLines
    remark: str = ""
    metrical: bool = True  # False if the bar lines mean nothing
    is_new: bool = False  # whether a DAW would show other bar lines than these, beyond a pickup


def witnesses(instruments: list[Instrument], melody: Instrument) -> list[Instrument]:
    """The instruments that were played to the file's beat, if anything was."""
    return [each for each in instruments if each is melody or each.name != _RESTYLED_TRACK]


def keeps_own_time(score: Score, instruments: list[Instrument], melody: Instrument) -> bool:
    """Whether the music follows the file's own beat. One sizeable instrument that does is enough."""
    sizeable = (each for each in witnesses(instruments, melody) if 4 * len(each) >= len(melody))
    return any(keeps_time(_chord_onsets(each.onsets / score.quarter_pulses)) for each in sizeable)


def place_bar_lines(
    score: Score, instruments: list[Instrument], melody: Instrument, own: BarLines, meter_is_given: bool
) -> Placed:
    """The true bar lines. They are `own` itself, the file's, unless those are plainly wrong."""
    playing = _playing(score, witnesses(instruments, melody))
    meter = usual_meter(own, playing.notes[-1, 0])
    check_limit(playing.notes[-1, 0] / max(each.bar_quarters for _, each in own.meters), MAX_BARS, "bars")
    onsets, changes = _chord_onsets(playing.notes[:, 0]), np.array([quarters for quarters, _ in own.meters])
    onsets -= changes[np.searchsorted(changes[1:], onsets + 0.2)]  # each meter's beats start at its bar line
    on_ticks = np.mean(abs(onsets * BEAT_TICKS - np.rint(onsets * BEAT_TICKS)) < 0.05) > 0.7
    offset = None if on_ticks else find_offset(onsets / _beat_quarters(meter))
    # 4/4 is what programs write when they know nothing, and a bar of one beat says as little.
    known = meter if meter_is_given or (meter != Meter() and meter.numerator > 1) else None
    if offset and offset.drifts and not is_sequenced(onsets):
        return _found(playing, own, known, _beat_seconds(own, playing))
    if not (on_ticks or offset or keeps_own_time(score, instruments, melody)):
        return _found(playing, own, known, None)

    count, lag = Count.of(meter), _lag_quarters(offset, own, playing)
    if len(own.meters) > 1 or own.meters[0][0] or not (count or meter.numerator == 1):
        # Someone has barred this file with care.
        moved = [(quarters + lag, each) for quarters, each in own.meters]
        return (
            Placed(own._replace(meters=moved), _moved_remark(lag, meter), is_new=True) if lag else Placed(own)
        )
    if not lag and count:
        is_stated = bool(meter_is_given or score.events(TIME_SIGNATURE))
        checked = _checked(playing, _playing(score, [melody]), own, count, is_stated)
        if checked:
            return checked
    elif not lag and (meter_is_given or len(onsets) < FEWEST_TO_JUDGE):
        return Placed(own)
    if known == Meter(2, 4) and not meter_is_given:  # on a wrong grid it is as often half of a bar of four
        known = None
    return _moved(playing, own, known, offset.beats if offset else 0.0)


def _playing(score: Score, instruments: list[Instrument]) -> Playing:
    """The notes and the pedal, timed in the file's quarter notes."""
    tables = [
        np.column_stack(
            [i.onsets, i.ends, drum_pitch(i.pitches) if i.percussion else i.pitches, i.velocities]
        )
        for i in instruments
    ]
    notes = np.concatenate(tables) / (score.quarter_pulses, score.quarter_pulses, 1, 1)
    pedals = max((pedal_spans(each, score) for each in instruments), key=len)
    return Playing(notes[np.argsort(notes[:, 0], kind="stable")], pedals / score.quarter_pulses)


def _chord_onsets(quarters: Floats) -> Floats:
    """Without the notes that start just with the one before, so that a chord counts once."""
    return quarters[np.diff(quarters, prepend=-1) > 0.02]


def _beat_quarters(meter: Meter) -> float:
    count = Count.of(meter)
    return meter.bar_quarters / count.bar_beats if count else 1.0


def _beat_seconds(own: BarLines, playing: Playing) -> float:
    """The file's mean tempo."""
    first, last = playing.notes[0, 0], playing.notes[-1, 0] + 1
    quarter_ns = (own.tempo.time_ns(last) - own.tempo.time_ns(first)) / (last - first)
    return quarter_ns / SECOND_NS * _beat_quarters(usual_meter(own, last))


def _lag_quarters(offset: Offset | None, own: BarLines, playing: Playing) -> float:
    """How far the music lies after the grid, or 0 if a player could have lagged or rushed by as much."""
    if offset is None:
        return 0.0
    most_seconds = _TIGHT_LAG_SECONDS if offset.tight else _LOOSE_LAG_SECONDS
    is_far = abs(offset.beats) * _beat_seconds(own, playing) > most_seconds
    return offset.beats * _beat_quarters(usual_meter(own, playing.notes[-1, 0])) * is_far


def _checked(
    playing: Playing, melody: Playing, own: BarLines, count: Count, meter_is_stated: bool
) -> Placed | None:
    """The file's bar lines, perhaps moved for a pickup. None if they have to be found afresh."""
    meter = own.meters[0][1]
    in_beats = playing.scaled(1 / _beat_quarters(meter))
    if not meter_is_stated and len(playing.notes) >= FEWEST_TO_JUDGE:
        opening = next(in_beats.blocks(_METER_ONSETS))
        bars = find_bars(grid_evidence(opening, _beat_count(opening), False, None), None)
        if bars.bar_beats == 3 and bars.confidence > _PLAIN_METER:
            return None
    verdict = check_bar_lines(in_beats, melody.scaled(1 / _beat_quarters(meter)), count)
    quarters = verdict.beats * _beat_quarters(meter)
    option = f"--pickup {quarters / meter.beat_quarters:.3g}"
    match verdict.fault, verdict.plain:
        case "pickup", True:
            remark = f"the bar lines were moved for a pickup, as by {option}; --pickup 0 leaves them"
            return Placed(own._replace(meters=[(quarters, meter)]), remark)
        case "pickup", False:
            return Placed(own, f"it may start with a pickup; if so, give {option}")
        case "misplaced", True:
            return None
        case "misplaced", False:
            beats = (quarters - playing.notes[0, 0]) % meter.bar_quarters or meter.bar_quarters
            return Placed(
                own, f"its bar lines may be wrong; if so, try --pickup {beats / meter.beat_quarters:.3g}"
            )
    return Placed(own)


def _beat_count(in_beats: Playing) -> int:
    return int(in_beats.notes[-1, 0]) + 2


def _meter_of(bar_beats: int, compound: bool) -> Meter:
    return Meter(3 * bar_beats, 8) if compound else Meter(bar_beats, 4)


def _moved(playing: Playing, own: BarLines, known: Meter | None, offset_beats: float) -> Placed:
    """New bar lines at the file's own tempo."""
    stated = own.meters[0][1]
    beat_quarters, count = _beat_quarters(stated), Count.of(known) if known else None
    in_beats = playing.scaled(1 / beat_quarters).shifted(-offset_beats)
    ticks = int(shift_odds(in_beats, count or Count(4, False)).beats.argmax())
    start_beats = np.floor(in_beats.notes[0, 0] - ticks / BEAT_TICKS + 0.1) + ticks / BEAT_TICKS
    in_beats = in_beats.shifted(-start_beats)
    evidence = steady_evidence(in_beats, _beat_count(in_beats), count, _beat_seconds(own, playing))
    bars = find_bars(evidence, count.bar_beats if count else None)
    meter = known or _meter_of(bars.bar_beats, False)
    first_quarters = float(offset_beats + start_beats + bars.downbeats[0]) * beat_quarters
    _, meters = bar_meters(bars.downbeats, meter)
    lines = own._replace(meters=[(first_quarters + quarters, each) for quarters, each in meters])
    return Placed(
        lines, _moved_remark(first_quarters, meter, stated, bars.confidence > _SURE_BARS), is_new=True
    )


def _moved_remark(quarters: float, meter: Meter, stated: Meter | None = None, is_sure: bool = True) -> str:
    beats = round((quarters + meter.bar_quarters / 2) % meter.bar_quarters - meter.bar_quarters / 2, 2)
    beats /= meter.beat_quarters
    changes = [f"moved {abs(beats):.3g} beats {'later' if beats > 0 else 'earlier'}"] if beats else []
    changes += [f"put in {meter}"] if stated not in (None, meter) else []
    doubt = "" if is_sure else ", but that is unsure"
    return f"its bar lines did not fit the music and were {' and '.join(changes) or 'moved'}{doubt}"


def _found(playing: Playing, own: BarLines, known: Meter | None, beat_seconds: float | None) -> Placed:
    """Beats and bar lines for music that does not keep to the file's tempo."""
    timed = Playing(playing.notes.copy(), _seconds(own.tempo, playing.pedals))
    timed.notes[:, :2] = _seconds(own.tempo, playing.notes[:, :2])
    check_limit(timed.notes[-1, 0], _MAX_TRACKED_SECONDS, "seconds of music with no click")
    count = Count.of(known) if known else None
    tracked = track_beats(timed, count, beat_seconds)
    if not beat_seconds and _is_own_beat(tracked.seconds, own):
        return Placed(own)
    in_beats = timed.retimed(tracked.seconds, np.arange(len(tracked.seconds), dtype=np.float64))
    bar_beats = count.bar_beats if count else None
    evidence = grid_evidence(in_beats, len(tracked.seconds), tracked.compound, bar_beats)
    bars = find_bars((evidence + tracked.evidence) / 2, bar_beats, compound=tracked.compound)
    meter, downbeats = known or _meter_of(bars.bar_beats, tracked.compound), bars.downbeats
    if known and not count:  # the networks know no such bar, so it is counted out from the first line
        downbeats = list(range(downbeats[0], len(tracked.seconds), meter.numerator))
    lines = beat_lines(
        Beats(np.rint(tracked.seconds * SECOND_NS).astype(np.int64).tolist(), downbeats), meter
    )
    if tracked.confidence < _ANY_BEAT:
        return Placed(
            lines, "no beat was found, so its rhythm cannot be read; --beats or --bpm gives one", False
        )
    quarter_ns = float(np.median(np.diff(tracked.seconds))) * SECOND_NS / _beat_quarters(meter)
    is_sure = tracked.confidence > _SURE_BEATS and bars.confidence > _SURE_BARS and bool(count or not known)
    if not is_sure and playing.notes[-1, 0] < _CLIP_BEATS * _beat_quarters(own.meters[0][1]):
        return Placed(
            own, "its bar lines may mean nothing, and no others are plain; --beats or --bpm gives them", False
        )
    found = f"{meter} at about {bpm_at(quarter_ns, meter):.0f} bpm{'' if is_sure else ', but that is unsure'}"
    return Placed(lines, f"it keeps to no click, so its bar lines were found: {found}", is_new=True)


def _seconds(tempo: TempoMap, quarters: Floats) -> NDArray[np.float64]:
    times_ns = [tempo.time_ns(at) for at in quarters.ravel().tolist()]
    return np.array(times_ns, dtype=np.float64).reshape(quarters.shape) / SECOND_NS


def _is_own_beat(seconds: Floats, own: BarLines) -> bool:
    """Whether these beats are the file's own after all, as when a player keeps very loosely to a click."""
    beat_quarters = _beat_quarters(own.meters[0][1])
    beats = np.array([own.tempo.quarters(round(at * SECOND_NS)) for at in seconds.tolist()]) / beat_quarters
    near = abs(_seconds(own.tempo, np.rint(beats) * beat_quarters) - seconds) < _SAME_BEAT_SECONDS
    return bool(near.mean() > 0.8)
