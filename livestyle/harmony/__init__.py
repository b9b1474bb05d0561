"""Hears chords and keys in notes, forecasts chords, and moves pitches into another mode."""
