"""Keeps the words of a song with their notes when the notes move."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from livestyle.files.formats.midi import LYRIC, TEXT, Event, Score
from livestyle.files.song.instruments import Instrument, find_instruments

_FEWEST_SYLLABLES = 8  # with fewer, text events are remarks and not karaoke
_SUNG_QUARTERS = 0.5  # a syllable further than this from any note belongs to none
_MOVED_QUARTERS = 0.8  # no note moves further
_SEMITONE_QUARTERS = 0.1  # a note that is a semitone off is as likely a match as one this far away


def with_words_moved(restyled: Score, sung: Instrument, scale: int) -> Score:
    """Return the score with each syllable moved as its note was. `sung` has pulses `scale` times as long."""
    karaoke = not restyled.events(LYRIC) and len(restyled.events(TEXT)) >= _FEWEST_SYLLABLES
    if not (karaoke or restyled.events(LYRIC)):
        return restyled
    found = [
        i
        for i in find_instruments(restyled)
        if i.track == sung.track and set(i.channels) & set(sung.channels)
    ]
    if not found:
        return restyled
    onsets, pitches = (
        np.concatenate([getattr(each, name) for each in found]) for name in ("onsets", "pitches")
    )
    order, quarter = np.argsort(onsets, kind="stable"), restyled.quarter_pulses
    onsets, pitches, played = onsets[order], pitches[order], sung.onsets * scale

    def moved(pulse: int) -> int:
        after = int(np.searchsorted(played, pulse))
        note = min(
            range(max(after - 1, 0), min(after + 1, len(played))), key=lambda n: abs(played[n] - pulse)
        )
        reach = _MOVED_QUARTERS * quarter
        first, last = np.searchsorted(onsets, [played[note] - reach, played[note] + reach])
        if abs(played[note] - pulse) > _SUNG_QUARTERS * quarter or first == last:
            return pulse
        shifts = onsets[first:last] - played[note]
        misfits = abs(shifts) / quarter + _SEMITONE_QUARTERS * abs(pitches[first:last] - sung.pitches[note])
        return max(pulse + int(shifts[misfits.argmin()]), 0)

    def with_words(track: list[Event]) -> list[Event]:
        events, last_pulse = [], 0
        for pulse, data in track:
            # In a karaoke file, text that begins with @ is a title.
            if data[:2] == (TEXT if karaoke else LYRIC) and not (karaoke and data[2:3] == b"@"):
                pulse = last_pulse = max(moved(pulse), last_pulse)
            events.append((pulse, data))
        return sorted(events, key=itemgetter(0))

    return replace(restyled, tracks=[with_words(track) for track in restyled.tracks])
