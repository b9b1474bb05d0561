format: 1
description: Syncopated vocal lines of Chinese pop songs
source: POP909 (Music X Lab; Wang, Chen et al., ISMIR 2020)
licence: MIT (Copyright 2020 Music X Lab); the songs remain in copyright
model: models/pop.npz
