"""Melodies in, models out."""
