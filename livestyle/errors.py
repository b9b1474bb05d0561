"""The one exception that is meant for the user."""


class LivestyleError(Exception):
    """Something the user can mend. The message names the cause and the remedy in a line or two."""
