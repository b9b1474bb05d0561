"""Finds the melody and the bar lines of a score."""
