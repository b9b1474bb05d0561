"""Restyle a melody as it is played, and hear which style it is in."""
