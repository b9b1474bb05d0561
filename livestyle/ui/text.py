"""Users' text, made safe for a terminal."""


def printable(text: object) -> str:
    """Spell out control characters, so that a file's name cannot move the cursor or change colours."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))
