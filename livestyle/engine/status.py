"""What a display shows, gathered from the parts that own it."""

from livestyle.engine.controls.controls import Controls
from livestyle.engine.cycle import BarCycle
from livestyle.engine.events import ClockState, Status
from livestyle.engine.time.conductor import Conductor
from livestyle.music.key import Key


def read_status(panel: Controls, cycle: BarCycle, conductor: Conductor, key: Key | None) -> Status:
    setup, bar = panel.setup, cycle.bar
    meter = bar.meter if bar else conductor.meter
    state: ClockState = "waiting" if bar is None else "count-in" if bar.number < 1 else "running"
    if conductor.state == "stopped" or conductor.state == "lost":
        state = conductor.state
    trading = (bar.mode if bar else setup.mode) == "trade"
    return Status(
        bank=panel.names,
        style=cycle.preset.name,
        pending=panel.preset.name if panel.preset.name != cycle.preset.name else None,
        amount=setup.amount,
        bypass=panel.bypass,
        hold=panel.hold,
        mode=setup.mode,
        turn=("listen" if cycle.playlist.listening else "play") if trading else None,
        key=str(key) if key else None,
        key_locked=setup.key is not None,
        bpm=conductor.shown_bpm(meter),
        meter=str(meter),
        clock=conductor.source,
        state=state,
        click=setup.click,
        thru=setup.thru,
        learning=panel.bindings.learning,
    )
