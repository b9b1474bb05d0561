# Between two tracks of a DAW: one sends notes and MIDI clock to livestyle:in, and another
# plays or records livestyle:out. Automate CC 110 for the style and CC 113 for the amount.
#   livestyle run --config rigs/daw.yaml
format: 1

clock: midi       # or jack, to follow JACK transport
meter: 4/4        # MIDI clock carries no meter, so give the song's
latency-ms: 0     # raise it if the restyled track sounds late
on-stop: play     # the last bar still plays out after Stop

# A fixed bank and seed keep a song's automation, and its notes, the same on every pass.
bank: [jig, reel, hornpipe, jazz, blues, ragtime, pop, chorale]
seed: 1

thru: off         # the DAW already plays what you play

# A DAW sends Program Changes of its own when a song opens, so they are left unbound.
default-bindings: off
bindings:
  - {cc: 110, action: style}
  - {cc: 113, action: amount}
  - {cc: 114, action: bypass, switch: latching}
  - {cc: 115, action: hold, switch: latching}
  - {cc: 119, action: panic}
