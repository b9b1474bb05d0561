"""The measuring corpus: CORPUS/<train|dev>/<style>/*.mid, named by LIVESTYLE_CORPUS."""

import os
import sys
from pathlib import Path


def corpus_folder(split: str, style: str) -> Path:
    if "LIVESTYLE_CORPUS" not in os.environ:
        sys.exit("Set LIVESTYLE_CORPUS to a folder laid out as <train|dev>/<style>/*.mid.")
    return Path(os.environ["LIVESTYLE_CORPUS"], split, style)
