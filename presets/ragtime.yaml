format: 1
description: The right hand of Joplin's rags
source: Scott Joplin's rags, typeset for the Mutopia Project
licence: Public domain
model: models/ragtime.npz
