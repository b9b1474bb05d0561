# A keyboard and a synthesiser, with no DAW. livestyle keeps time and counts you in.
#   livestyle run --config rigs/keyboard.yaml --in KEYBOARD --out SYNTH
format: 2

# in: Keystation     # part of a name that `livestyle ports` shows
# out: FLUID

clock: internal
bpm: 100
meter: 4/4
click: on
count-in: 1

bank: [jig, reel, jazz, pop, chorale]

# The right hand is restyled. The left comes back with it, unchanged.
split: C4
accompaniment: keep

# The lowest keys of a 61-note keyboard are buttons, and make no sound.
bindings:
  - {note: C2, action: previous}
  - {note: D2, action: next}
  - {note: C#2, action: bypass}
  - {note: Eb2, action: hold}
  - {note: E2, action: tap}
  - {note: F2, action: variation}
