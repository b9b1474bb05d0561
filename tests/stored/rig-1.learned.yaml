# Found by MIDI learn. These win over the rig file's own: move them there, or delete them.
format: 1
bindings:
  - {cc: 80, channel: 3, action: lock-key}
  - {program: any, channel: 5, action: style}
  - {note: 38, channel: 16, action: next}
