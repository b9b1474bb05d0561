"""ABC tunebooks, after the standard's version 2.1 and the directives of abc2midi that change notes.

No library serves here. symusic and abc2midi add swing and accompaniment, and cannot give a tune as written.
music21 misreads decorated notes and accidentals, and takes longer to import than a tune to convert.
"""
