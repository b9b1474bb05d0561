"""Jobs for batch tests, in a module that a spawned worker can import."""

import os
import time

from livestyle.errors import LivestyleError


def process_id(item):
    if item % 10 == 7:
        raise LivestyleError(f"{item} is bad")
    return os.getpid()


def die(item):
    time.sleep(0.001)
    return os._exit(1) if item else item


def stall(item):
    if item:
        print("working", flush=True)
    time.sleep(60 if item else 0.2)
