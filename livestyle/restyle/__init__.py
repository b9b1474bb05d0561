"""Turns played bars into bars of another style."""
