"""The colours of the terminal readout and the piano rolls. The page has the same ones in its style sheet."""

GROUND = "#14120f"
PANEL = "#1f1c17"
LINE = "#3a352b"
FAINT = "#968d7b"
INK = "#f2ead9"
PLAYED = "#6fb7d4"
GHOST = "#30434a"  # a played note, lying under the restyled ones
BACKING = "#756d5e"  # the accompaniment
RESTYLED = "#ffb23e"
GOOD = "#9ccf7a"
ALARM = "#ff6b57"
