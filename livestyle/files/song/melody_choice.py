"""Which instrument of a score has the melody."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from livestyle.errors import LivestyleError
from livestyle.files.formats.midi import CHORD_TRACK, LYRIC, TEXT, Score
from livestyle.files.song.instruments import Instrument

# What a track's name adds to its score. The first pattern that matches whole words counts, so that
# "Bass Clarinet" is only an instrument, "Backing Vocals" is backing and "Melody and Chords" is the melody.
_NAME_POINTS = [
    (re.compile(rf"\b(?:{words})\b"), points)
    for words, points in (
        (r"bass (?:clarinet|flute|trombone|recorder|sax\w*)|steel drums?|voice oohs|synth voice", 0.0),
        (r"counter ?melody|restyled|echo", -3.0),
        (r"melod(?:y|ie|ia|i|ies)|tune|played", 5.0),
        (r"drums?|drum(?:kit|set)|kit|perc|percussions?|click|metronome|schlagzeug|batterie|bateria", -8.0),
        (
            r"bass(?:es|e|o|line)?|acc|accomp\w*|acomp\w*|accords?|begleitung|back(?:ing|ground|up)?|chords?"
            r"|harmon(?:y|ies|ie|ia)|pads?|left|l ?h",
            -3.0,
        ),
        (r"vocals?|vocalist|vox|voices?|voix|voce|voz|sing(?:er|ing|stimme)?|gesang|cant(?:o|us)", 5.0),
        (r"sopran(?:o|os|i)?|lead|solo|soloist", 5.0),
    )
]
_FEWEST_SYLLABLES = 8
_SUNG_QUARTERS = 0.2  # a syllable this near a note is sung to it
_LEAD_QUARTERS = (0.0, 0.125, -0.125, 0.25, -0.25, 0.375, 0.5)  # karaoke files show their words early


def choose_instrument(score: Score, instruments: list[Instrument], choice: str | None = None) -> Instrument:
    """Return the likeliest melody, among the instruments that `choice` names if it is given."""
    if not instruments:
        raise LivestyleError("has no notes")
    named = instruments if choice is None else [each for each in instruments if _is_named(each, choice)]
    if not named:
        raise LivestyleError(
            f"has no part {choice!r}; give --melody one of: {'; '.join(map(str, instruments[:24]))}"
        )
    candidates = melody_candidates(score, named)
    if not candidates and choice is None:
        channel = named[0].channels[0] + 1
        raise LivestyleError(
            f"has only drums (channel {channel}); if they are a melody, give --melody ch{channel}"
        )
    candidates = candidates or named
    if len(candidates) == 1:
        return candidates[0]
    return candidates[int(np.argmax(_melody_scores(score, candidates)))]


def melody_candidates(score: Score, instruments: list[Instrument]) -> list[Instrument]:
    """Return all but percussion and the track that was made from chord symbols."""
    pitched = [each for each in instruments if not each.percussion]
    return [each for each in pitched if not (score.notated and each.name == CHORD_TRACK)] or pitched


def _is_named(instrument: Instrument, choice: str) -> bool:
    match = re.fullmatch(
        r"\s*(?:(?:track)?\s*(\d{1,5}))?[\s,:]*(?:(?:channel|ch|(?<=:))\s*(\d\d?))?\s*", choice, re.I
    )
    if not match:
        return choice.strip().casefold() in instrument.name.casefold()
    track, channel = match.groups()
    on_track = not track or int(track) == instrument.track + 1
    return on_track and (not channel or int(channel) - 1 in instrument.channels)


def _melody_scores(score: Score, instruments: list[Instrument]) -> list[float]:
    """Return how like a melody each instrument is.

    A melody is one high line that moves by step, plays for much of the piece and carries the words.
    """
    quarter = score.quarter_pulses
    lines = [instrument.top_line(score) for instrument in instruments]
    spans = [len(np.unique(line.onsets // (4 * quarter))) for line in lines]
    syllables = max((_syllable_pulses(score, kind) for kind in (LYRIC, TEXT)), key=len) / quarter
    scores = []
    for instrument, line, span in zip(instruments, lines, spans, strict=True):
        steps = np.abs(np.diff(line.pitches, append=line.pitches[-1]))
        scores.append(
            min(line.pitches.mean() - 60, 18) / 8
            + 2.0 * len(line) / len(instrument)
            + 1.5 * np.log(span / max(spans))
            + 2.0 * np.mean((steps > 0) & (steps <= 4))
            + min(len(np.unique(line.pitches)), 8) / 4
            + 12.0 * _sung_share(line.onsets / quarter, syllables) ** 2
            + _name_points(instrument.name)
        )
    return scores


def _syllable_pulses(score: Score, kind: bytes) -> NDArray[np.int64]:
    """Return when the words come, leaving out line breaks and a karaoke file's @ headings."""
    pulses = {pulse for pulse, text in score.events(kind) if text.strip(b" \r\n/\\\0") and text[:1] != b"@"}
    return np.array(sorted(pulses), np.int64)


def _sung_share(onset_quarters: NDArray[np.float64], syllable_quarters: NDArray[np.float64]) -> float:
    """From 0 to 1: how nearly each note has a syllable and each syllable a note."""
    if len(syllable_quarters) < _FEWEST_SYLLABLES:
        return 0.0
    edges = np.concatenate([[-np.inf], syllable_quarters, [np.inf]])
    best = 0.0
    for lead in _LEAD_QUARTERS:
        wanted = onset_quarters - lead
        after = np.searchsorted(edges, wanted)
        nearest = after - (wanted - edges[after - 1] < edges[after] - wanted)
        sung = len(np.unique(nearest[abs(edges[nearest] - wanted) <= _SUNG_QUARTERS]))
        best = max(best, sung * (1 - abs(lead) / 2))
    return best / max(len(onset_quarters), len(syllable_quarters))


def _name_points(name: str) -> float:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name[:200]))  # without accents
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", plain)).lower()  # as in LeadVox or Bass_2
    return next((points for pattern, points in _NAME_POINTS if pattern.search(words)), 0.0)
