"""A player and listener on JACK's frame clock, run as a process of its own by `support.jack.Player`.

It shares no code with livestyle. It reads one JSON job from its standard input, prints each message
that it hears as [frame, source, hex], prints "done" at the job's last frame, and leaves when its
input closes. It is two clients, because one would close a loop, which JACK breaks with a delay.
"""

import json
import sys
import threading
import time
from collections import deque

import jack

LEAD_FRAMES = 4800


def main():
    job = json.loads(sys.stdin.readline())
    sender = jack.Client(job["name"], no_start_server=True)
    listener = jack.Client(f"{job['name']}-ears", no_start_server=True)
    output = sender.midi_outports.register("out")
    inputs = [listener.midi_inports.register(f"in{index}") for index in range(len(job["sources"]) or 1)]
    messages = deque((frame, bytes.fromhex(data)) for frame, data in job["messages"])
    moves = deque(job["transport"])
    lines = deque()
    origin, frame, started, done = None, 0, False, False

    def since_origin(client):
        return (client.last_frame_time - origin + 2**31) % 2**32 - 2**31

    @sender.set_process_callback
    def send(frames):
        nonlocal origin
        output.clear_buffer()
        if not started:
            return
        if origin is None:
            origin = sender.last_frame_time + LEAD_FRAMES // frames * frames
        start = since_origin(sender)
        while messages and messages[0][0] < start + frames:
            at, data = messages.popleft()
            output.write_midi_event(max(at - start, 0), data)
        while moves and moves[0][0] < start + frames:
            move = moves.popleft()[1]
            if move in ("start", "stop"):
                getattr(sender, f"transport_{move}")()
            else:
                sender.transport_frame = move

    @listener.set_process_callback
    def listen(frames):
        nonlocal frame, done
        if origin is None:
            return
        frame = since_origin(listener)
        for index, port in enumerate(inputs):
            for offset, data in port.incoming_midi_events():
                lines.append([frame + offset, index, bytes(data).hex()])
        if frame >= job["end_frame"] and not done:
            done = True
            lines.append("done")

    def count_bars(state, frames, position, is_new):
        bpm, numerator, denominator, *stated = job["timebase"]
        beats, ticks = divmod(int(position.frame / position.frame_rate * bpm / 60 * 1920), 1920)
        position.valid = jack.POSITION_BBT
        position.bar, position.beat, position.tick = beats // numerator + 1, beats % numerator + 1, ticks
        position.beats_per_bar, position.beat_type = numerator, denominator
        position.ticks_per_beat, position.beats_per_minute = 1920, stated[0] if stated else bpm

    leave = threading.Event()
    threading.Thread(target=lambda: (sys.stdin.read(), leave.set()), daemon=True).start()
    with sender, listener:
        if job["timebase"]:
            sender.set_timebase_callback(count_bars)
        for target in job["targets"]:
            sender.connect(output, target)
        for source, port in zip(job["sources"], inputs, strict=False):
            listener.connect(source, port)
        print('"ready"', flush=True)
        freewheeling = job["freewheel"]
        if freewheeling:
            sender.set_freewheel(True)
        started = True
        last_frame = None
        while last_frame is None or frame < last_frame or lines:
            time.sleep(0.01)
            if freewheeling and (done or leave.is_set()):
                sender.set_freewheel(False)
                freewheeling = False
            if leave.is_set() and last_frame is None:
                last_frame = frame + 2 * listener.blocksize
            while lines:
                print(json.dumps(lines.popleft()))
            sys.stdout.flush()
        if job["transport"]:
            sender.transport_stop()
            sender.transport_frame = 0


if __name__ == "__main__":
    main()
