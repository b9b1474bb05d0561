"""Scores, presets, rig files and takes on disk."""
