format: 1
description: Plainchant, modal and with no pulse
source: GregoBase, by way of Benjamin Bloomfield's jgabc
licence: CC0-1.0 and Unlicense
model: models/gregorian.npz
