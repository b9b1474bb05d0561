format: 1
description: Irish and American reels in running eighths
source: O'Neill's Music of Ireland and Ryan's Mammoth Collection, from the music21 corpus
licence: Public-domain music; encodings from the music21 corpus, distributed there by permission
model: models/reel.npz
# The tunes are written without dynamics, so these are set by hand: a lift on the second and fourth beats.
accents: 4 -6 | 9 -6
articulation: 92%
