format: 1
description: Japanese song on enka's minor pentatonic scale (no enka corpus trained it)
extends: japanese
mode: minor
scale: 1 2 b3 5 b6   # yonanuki minor: no fourth and no seventh
