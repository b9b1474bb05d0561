"""Ports and the daemon: the only clock and the only wait."""
