"""One reader for each format of music file. Each gives a score of MIDI messages."""
