format: 1
description: Jazz solos on the blues
source: 'Blues solos from the Weimar Jazz Database (Jazzomat: Frieler, Pfleiderer, Zaddach and Abeßer)'
licence: ODbL-1.0 (share-alike), by way of the MIT-licensed jazzodata
model: models/blues.npz
# The solos were transcribed without dynamics, so this is set by hand: the off-beat leans into the next note.
accents: -3 0 7
