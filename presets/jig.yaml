format: 1
description: Irish and American jigs, three notes to the beat
source: O'Neill's Music of Ireland and Ryan's Mammoth Collection, from the music21 corpus
licence: Public-domain music; encodings from the music21 corpus, distributed there by permission
model: models/jig.npz
# The tunes are written without dynamics, so these are set by hand: a push on each beat, and a light middle note.
accents: 10 -10 -3 | 5 -10 -3
articulation: 92%
