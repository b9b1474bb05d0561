"""Writes the `status` and `bar` events, with the style that the detector hears."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from livestyle.engine.controls.controls import Controls
from livestyle.engine.events import BarClosed, ClockState, Notice, PartStatus, Status
from livestyle.engine.input.bars import InputBar, Reading
from livestyle.engine.output.journal import Journal
from livestyle.engine.playback.playlist import Playlist
from livestyle.engine.time.conductor import Conductor
from livestyle.harmony.tracker import Harmony
from livestyle.models.preset import Preset
from livestyle.models.style import General
from livestyle.music.key import Key
from livestyle.music.timeline import SECOND_NS, bpm_at
from livestyle.restyle.target import Target

if TYPE_CHECKING:
    from livestyle.detect.detector import Detector


class Reporter:
    def __init__(self, journal: Journal, controls: Controls, conductor: Conductor) -> None:
        self._journal, self._controls, self._conductor = journal, controls, conductor
        self._detector: Detector | None = None

    def listen_for(self, candidates: Sequence[Preset], general: General) -> None:
        self._detector = None
        if candidates:
            from livestyle.detect.detector import Detector  # so that converting a file need not load it

            self._detector = Detector(candidates, general)

    def status(
        self, bar: InputBar | None, presets: Sequence[Preset], playlist: Playlist, key: Key | None
    ) -> None:
        """`presets` are those that are being heard."""
        controls, conductor, answering = self._controls, self._conductor, playlist.turn
        setup, meter = controls.setup, bar.meter if bar else conductor.meter
        state: ClockState = "waiting" if bar is None else "count-in" if bar.number < 1 else "running"
        if conductor.state == "stopped" or conductor.state == "lost":
            state = conductor.state
        if bar is None and setup.mode == "trade":
            answering = False
        parts = [
            PartStatus(
                name=part.name,
                channels=part.in_channels,
                style=heard.preset.name,
                pending=chosen.preset.name if chosen.preset.name != heard.preset.name else None,
                amount=part.amount,
                bypass=part.bypass,
                variation=chosen.chosen_seed,
            )
            for part, heard, chosen in zip(
                controls.parts, controls.targets(presets), controls.targets(), strict=True
            )
        ]
        self._journal.show(
            Status(
                bank=controls.names,
                style=parts[0].style,
                pending=parts[0].pending,
                amount=parts[0].amount,
                bypass=parts[0].bypass,
                hold=controls.hold,
                mode=controls.mode,
                turn=None if answering is None else "listen" if answering else "play",
                key=str(key) if key else None,
                key_locked=setup.key is not None,
                bpm=conductor.shown_bpm(meter),
                meter=str(meter),
                clock=conductor.source,
                state=state,
                click=setup.click,
                thru=setup.thru,
                learning=controls.bindings.learning,
                delay=str(controls.delay),
                variation=parts[0].variation,
                accompaniment=setup.accompaniment,
                parts=tuple(parts),
                pending_meter=str(conductor.meter) if conductor.meter != meter else None,
                pending_delay=playlist.differs_from(controls.delay, setup.mode == "trade"),
                looping=playlist.looping,
                broken=controls.broken,
            )
        )

    def bar(
        self,
        bar: InputBar,
        reading: Reading | None,
        targets: Sequence[Target],
        key: Key | None,
        quarter_seconds: float,
    ) -> None:
        belief = None
        if self._detector and reading:
            try:
                belief = self._detector.hear(reading.lines[0].grid)
            except Exception as error:
                self._journal.tell(Notice.of_fault("detection", error))
        self._journal.add(
            BarClosed(
                bar=bar.number,
                style=targets[0].preset.name,
                key=str(key) if key else None,
                heard=dict(belief.scores) if belief else {},
                label=belief.label if belief else None,
                verdict=belief.verdict if belief else None,
                amount=targets[0].amount,
                meter=str(bar.meter),
                bpm=round(bpm_at(quarter_seconds * SECOND_NS, bar.meter), 1),
                quarters=bar.start,
                length_quarters=bar.end - bar.start,
                chords=_chord_names(reading.harmony) if reading else (),
                styles=tuple([target.preset.name for target in targets]),
            )
        )


def _chord_names(beats: Sequence[Harmony]) -> tuple[str, ...]:
    """Return the chords that were played. Those that a bare melody only implies are left out."""
    chords = [beat.backing.chord for beat in beats if beat.backing.chord and beat.backing.pitch_class_bits]
    return tuple([str(chord) for chord, _ in groupby(chords)])
