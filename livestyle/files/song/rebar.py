"""A song's score rewritten so that a DAW's bar lines fall on the true ones. It sounds as it did."""

import math
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

from livestyle.files.formats import midi
from livestyle.files.song.barlines import written_meters
from livestyle.files.song.song import Song
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS, TempoMap

_QUARTER_PULSES = 960


def rebarred(song: Song) -> midi.Score:
    """Return the score with a tempo map and time signatures that give the song's bar lines.

    Every event keeps its time in seconds. Whatever comes before the first bar line goes into an opening
    bar of whole sixteenths, whose tempo is set so that it lasts just as long.
    """
    score, (tempo, meters) = song.score, song.lines
    if tempo is song.clock and list(meters) == written_meters(score):
        return score
    zero = tempo.quarters(0)
    (line, meter), *later = [
        change for change, (end, _) in pairwise([*meters, (math.inf, Meter())]) if end > zero + 1e-6
    ]
    line += math.ceil((zero - line) / meter.bar_quarters - 1e-6) * meter.bar_quarters
    if later and later[0][0] <= line + 1e-6:
        (line, meter), *later = later
    sixteenths = max(round(4 * (line - zero)), 1) if tempo.time_ns(line) > SECOND_NS // 1000 else 0
    origin = line - sixteenths / 4  # the song's quarters at the start of the new score

    # The tempo may change at each of these, and is steady between them.
    changes = [quarters for quarters in tempo.changes if quarters > line + 1e-3]
    places = [line, *changes, max([line, *changes]) + 1]
    knots = [(tempo.time_ns(at), round((at - origin) * _QUARTER_PULSES) / _QUARTER_PULSES) for at in places]
    knots = [(0, 0.0), *{quarters: (time_ns, quarters) for time_ns, quarters in knots if quarters}.values()]
    head = [
        (round(start * _QUARTER_PULSES), midi.tempo_message((end_ns - start_ns) / (end - start) / SECOND_NS))
        for (start_ns, start), (end_ns, end) in pairwise(knots)
    ]
    signatures = {origin: _opening_meter(sixteenths or 1), line: meter, **dict(later)}
    head += [(round((at - origin) * _QUARTER_PULSES), midi.meter_message(m)) for at, m in signatures.items()]

    new = TempoMap.from_beats(knots)
    tracks = [
        [
            (round(new.quarters(song.time_ns(pulse)) * _QUARTER_PULSES), message)
            for pulse, message in track
            if message[:2] not in (midi.TEMPO, midi.TIME_SIGNATURE)
        ]
        for track in score.tracks
    ]
    tracks[0] = sorted(head + tracks[0], key=itemgetter(0))
    return replace(score, tracks=tracks, quarter_pulses=_QUARTER_PULSES)


def _opening_meter(sixteenths: int) -> Meter:
    whole = math.gcd(sixteenths, 4)
    return Meter(sixteenths // whole, 16 // whole)
