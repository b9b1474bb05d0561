format: 1
description: Improvised jazz lines, swung and chromatic
source: 'Solos from the Weimar Jazz Database (Jazzomat: Frieler, Pfleiderer, Zaddach and Abeßer)'
licence: ODbL-1.0 (share-alike), by way of the MIT-licensed jazzodata
model: models/jazz.npz
# The solos were transcribed without dynamics, so this is set by hand: the off-beat leans into the next note.
accents: -3 0 7
