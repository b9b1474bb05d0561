format: 1
description: First violin lines of Mozart and Haydn
source: OpenScore String Quartets and OpenScore Lieder
licence: CC0-1.0
model: models/classical.npz
