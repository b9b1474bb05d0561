from collections.abc import Callable
from typing import TypeAlias

# Addresses of C functions to hand to libjack. Each takes `Rings.address` as its argument.
CONNECT_CALLBACK: int
LATENCY_CALLBACK: int
PROCESS_CALLBACK: int
FREEWHEEL_CALLBACK: int
SHUTDOWN_CALLBACK: int

# Whether it rolls, then these fields of jack_position_t: frame, valid, bar, beat, tick, beats_per_bar,
# beat_type, ticks_per_beat, beats_per_minute, bbt_offset, bar_start_tick.
_Transport: TypeAlias = tuple[bool, int, int, int, int, int, float, float, float, float, int, float]

class Rings:
    """Must outlive the JACK client. One thread reads, writes and waits; any may `wake`."""

    latency_frames: int  # what we tell JACK that the way from our input to our output takes

    def __init__(
        self, address_of: Callable[[str], int], client: int, input_port: int, output_port: int
    ) -> None:
        """`address_of` finds a function of libjack by name. A port that the client lacks is 0."""
    @property
    def address(self) -> int: ...
    @property
    def heard_frame(self) -> int:
        """The end of the latest cycle, counted from the first: all input before it can be read."""
    @property
    def period(self) -> int: ...
    @property
    def server_gone(self) -> bool: ...
    @property
    def lost(self) -> int:
        """Messages that arrived while the input ring was full."""
    @property
    def late(self) -> int:
        """Messages that went out after their frame."""
    @property
    def drained(self) -> bool:
        """Whether all that was written went out, in a cycle that is now over."""
    def own_frame(self, jack_frame: int) -> int:
        """A recent frame of JACK's clock, which wraps round, as `heard_frame` counts it."""
    def take_rewired(self) -> bool:
        """Whether any connection was made or broken since the last call."""
    def read(self, end_frame: int) -> list[tuple[int, bytes | _Transport]]: ...
    def write(self, frame: int, data: bytes) -> bool:
        """False if the ring is full for now. A message that no JACK port could carry is dropped."""
    def wait(self, frame: int, timeout_seconds: float) -> None:
        """Return once `heard_frame` reaches `frame`, or on input, `wake`, a signal or the timeout."""
    def wake(self) -> None: ...
    def stop_pacing(self) -> None:
        """A freewheeling server runs a cycle only while we `wait`. Call this before closing the client."""
