"""Letters three lines high, to be read from a music stand."""

# Five rows of dots each, from the top; a base-32 digit is one row, and its bits are the dots.
_GLYPHS = {
    "a": "25755", "b": "65656", "c": "34443", "d": "65556", "e": "74647", "f": "74644", "g": "34553",
    "h": "55755", "i": "72227", "j": "11152", "k": "55655", "l": "44447", "m": "hrlhh", "n": "9db99",
    "o": "25552", "p": "65644", "q": "25573", "r": "65655", "s": "34216", "t": "72222", "u": "55557",
    "v": "55552", "w": "hhlrh", "x": "55255", "y": "55222", "z": "71247", "-": "00300", "_": "00007",
    "0": "75557", "1": "26227", "2": "71747", "3": "71317", "4": "55711", "5": "74717", "6": "74757",
    "7": "71111", "8": "75757", "9": "75717", " ": "00000",
}  # fmt: skip

HALF_BLOCKS = " ▀▄█"  # by upper + 2 × lower


def large(text: str, max_columns: int) -> list[str]:
    """Return the text as three lines of large letters, or at its usual size if it cannot be drawn or fit."""
    lines = ["", "", ""]
    for char in text.lower():
        if char not in _GLYPHS:
            return ["", text, ""]
        rows = [0, *(int(digit, 32) for digit in _GLYPHS[char])]
        columns = range(max(rows).bit_length() - 1, -1, -1)
        for line, (upper, lower) in enumerate(zip(rows[::2], rows[1::2], strict=True)):
            lines[line] += (
                "".join(HALF_BLOCKS[(upper >> x & 1) + 2 * (lower >> x & 1)] for x in columns) + " "
            )
    lines = [line[:-1] for line in lines]
    return lines if len(lines[0]) <= max_columns else ["", text, ""]
