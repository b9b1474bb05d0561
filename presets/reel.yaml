format: 1
description: Irish and American reels in running eighths
source: O'Neill's Music of Ireland and Ryan's Mammoth Collection, from the music21 corpus
licence: Public-domain music; encodings from the music21 corpus, distributed there by permission
model: models/reel.npz
