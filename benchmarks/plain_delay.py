"""The peer that anyone would write first: a MIDI delay from mido and `time.sleep`."""

import queue
import sys
import time

import mido

if __name__ == "__main__":
    backend, waiting = mido.Backend("mido.backends.rtmidi/UNIX_JACK"), queue.SimpleQueue()
    delay_seconds = float(sys.argv[1])
    source = backend.open_input(
        "in", client_name="plain-in", callback=lambda message: waiting.put((time.perf_counter(), message))
    )
    output = backend.open_output("out", client_name="plain-out")
    while True:
        arrival, message = waiting.get()
        time.sleep(max(arrival + delay_seconds - time.perf_counter(), 0))
        output.send(message)
