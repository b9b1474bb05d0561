format: 1
description: Hornpipes, straight and dotted
source: O'Neill's Music of Ireland and Ryan's Mammoth Collection, from the music21 corpus
licence: Public-domain music; encodings from the music21 corpus, distributed there by permission
model: models/hornpipe.npz
# The tunes are written without dynamics, so these are set by hand: a heavy step, and a light off-beat.
accents: 10 -8 | 3 -8
articulation: 88%
