format: 1
description: The top voice of Scarlatti's keyboard sonatas
source: Three sonatas by Domenico Scarlatti, typeset by Knute Snortum (K. 455 and K. 491) and Bas Wassink for the Mutopia Project
licence: CC-BY-SA-4.0
model: models/scarlatti.npz
detect: no   # three sonatas are too few to tell it from classical
# The scores give full lengths, so this is set by hand: a slightly detached touch.
articulation: 82%
