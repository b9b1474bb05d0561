"""The readout in a terminal."""
