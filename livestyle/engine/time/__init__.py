"""Tempo, bar lines and the clocks that give them."""
