# Both hands on the instrument, and a foot controller on channel 16 for the rest.
#   livestyle run --config rigs/foot-controller.yaml --in KEYBOARD --in PEDALS --out SYNTH
format: 2

clock: follow     # tap the tempo, then livestyle follows you
mode: trade       # play four bars, then hear them
trade-bars: 4
thru: on

bank: [jig, jazz, blues, chorale]

# Set `switch` to what each one sends:
#   momentary  127 when pressed, 0 when let go
#   latching   127 and 0 on alternate presses
#   trigger    only 127
bindings:
  - {cc: 80, channel: 16, action: next, switch: momentary}
  - {cc: 81, channel: 16, action: hold, switch: latching}
  - {cc: 82, channel: 16, action: tap, switch: trigger}
  - {cc: 83, channel: 16, action: style, value: jazz}
  - {cc: 84, channel: 16, action: mode}
  - {cc: 11, channel: 16, action: amount}   # the expression pedal
