"""MusicXML, partwise or timewise, plain or packed as .mxl.

music21 is not used: importing it takes longer than converting a song, and it has no limits on its work.
"""
