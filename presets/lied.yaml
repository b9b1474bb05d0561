format: 1
description: German Romantic song, from Beethoven to Brahms
source: OpenScore Lieder
licence: CC0-1.0
model: models/lied.npz
