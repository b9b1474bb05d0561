"""Timestamped messages in and out, with no clock, port or printing."""
