"""How large a music file may be. Each limit is far above any real piece, and is checked before the work."""

from livestyle.errors import LivestyleError

MAX_FILE_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 64 * 2**20  # of the score inside an .mxl archive
MAX_NOTES = 1_000_000
MAX_EVENTS = 4 * MAX_NOTES
MAX_BARS = 200_000


def check_limit(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise LivestyleError(f"has more than {limit:,} {things}, which is the limit; split it up")
