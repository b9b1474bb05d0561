# Three players into one livestyle: a flute, a keyboard and a rhythm guitar. They share the clock and the chords.
#   livestyle run --config rigs/band.yaml --in FLUTE --in KEYBOARD --in GUITAR --out SYNTH
format: 2

clock: internal
bpm: 104
count-in: 1
delay: 1beat
bank: [jig, reel, jazz, blues, pop]

chord-channel: 3   # the guitar is heard for its chords, and not played back

parts:
  - name: flute
    in-channels: 1
    style: jig
    bindings:
      - {cc: 20, action: next}
      - {cc: 21, action: amount}

  - name: keys
    in-channels: 2
    split: C4      # the left hand is accompaniment
    style: jazz
    amount: 1.3
    bindings:
      - {cc: 22, action: next}
      - {cc: 23, action: amount}

# These are for the whole band.
bindings:
  - {cc: 80, channel: 16, action: delay}
  - {cc: 81, channel: 16, action: bypass}
