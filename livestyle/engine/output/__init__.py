"""What leaves the engine: MIDI, events and the take."""
