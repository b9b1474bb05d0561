# Between two tracks of a DAW: one sends notes and MIDI clock to livestyle:in, and another
# plays or records livestyle:out. Automate CC 85 for the style and CC 89 for the amount.
#   livestyle run --config rigs/daw.yaml
format: 2

clock: midi       # or jack, to follow JACK transport
meter: 4/4        # MIDI clock carries no meter, so give the song's
latency-ms: 0     # raise it if the restyled track sounds late
on-stop: play     # the last bar still plays out after Stop

# A fixed bank and seed keep a song's automation, and its notes, the same on every pass.
bank: [jig, reel, hornpipe, jazz, blues, ragtime, pop, chorale]
seed: 1

thru: off         # the DAW already plays what you play

# More controllers to automate, beside the default ones.
bindings:
  - {cc: 80, action: bypass, switch: latching}
  - {cc: 81, action: hold, switch: latching}
  - {cc: 82, action: panic}
