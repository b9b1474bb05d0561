"""The controls, and the MIDI messages that work them."""
