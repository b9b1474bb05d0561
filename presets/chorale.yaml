format: 1
description: Hymn tunes in even quarters, as Bach set them
source: Sopranos of Bach's chorales, encoded by Margaret Greentree, from the music21 corpus
licence: Public-domain music; encodings from the music21 corpus, distributed there by permission
model: models/chorale.npz
