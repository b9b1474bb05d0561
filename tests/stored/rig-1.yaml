# Release 0.1.0 ran this rig. It wrote rig-1.learned.yaml and take-0.1.0.mid while it did.
format: 1
backend: jack
bank: [jig, jazz, format-1.yaml]
style: jazz
from: chorale
amount: 1.25
seed: 3
key: D
clock: internal
bpm: 100
meter: 3/4
in-channels: 1-2
split: C4
accompaniment: keep
hold-bars: 1
bindings:
  - {cc: 20, action: learn, value: lock-key}
  - {cc: 21, action: learn, value: style}
  - {cc: 22, action: learn, value: next}
  - {cc: 114, action: bypass, switch: latching}
  - {note: C2, channel: 16, action: meter, value: 6/8}
  - {program: 9, action: style, value: format-1}
