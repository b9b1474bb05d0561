format: 1
description: The right hand of Joplin's rags
source: Scott Joplin's rags, typeset for the Mutopia Project
licence: Public domain
model: models/ragtime.npz
# The scores give full lengths, so this is set by hand: a slightly detached touch.
articulation: 82%
