"""Meters, notes, bars and keys."""
