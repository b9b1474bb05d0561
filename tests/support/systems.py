import os

import pytest


def posix_only(what):
    """Returns a mark that skips a test on Windows, which lacks `what`."""
    return pytest.mark.skipif(os.name != "posix", reason=f"needs {what}")
