"""Presets, their models and rig files on disk."""
