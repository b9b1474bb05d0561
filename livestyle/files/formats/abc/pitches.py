"""The pitch that a letter of ABC stands for, under the key, accidentals and transpositions in force."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from livestyle.files.formats import midi
from livestyle.files.formats.abc.fields import ALTERATIONS, CLEF, SETTING, Signature
from livestyle.music.key import PITCH_NAMES

_CLEF_SEMITONES = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}
_NUMBER = re.compile(r"[+-]?\d\d?")


@dataclass
class Pitches:
    signature: Signature = field(default_factory=lambda: Signature(0, False, {}))
    shifts: dict[str, int] = field(default_factory=dict)  # semitones, by what asks for them
    reach: str = "pitch"  # of an accidental: every octave, its own "octave", or "not" beyond its note
    _accidentals: dict[tuple[str, int], int] = field(default_factory=dict)  # until the end of the bar

    @property
    def semitones(self) -> int:
        """From the written pitch to the sounding one."""
        return sum(self.shifts.values())

    def pitch(self, accidental: str, step: str, octave: int) -> int:
        """Return the MIDI pitch of a capital letter, in octaves from middle C's.

        An accidental is remembered.
        """
        place = step, octave if self.reach == "octave" else 0
        alteration = self._accidentals.get(place, self.signature.alterations.get(step, 0))
        if accidental:
            alteration = ALTERATIONS[accidental]
            if self.reach != "not":
                self._accidentals[place] = alteration
        return 60 + 12 * octave + PITCH_NAMES.index(step) + alteration + self.semitones

    def forget_accidentals(self) -> None:
        self._accidentals = {}

    def key_message(self) -> bytes:
        return midi.key_message(self.signature.sharps, self.signature.minor, self.semitones)

    def transpose(self, text: str, tell: Callable[[str], object]) -> None:
        """Follow the clef and the settings of a K:, V: or I: field."""
        for name, value in SETTING.findall(text):
            if name in ("octave", "transpose", "t") and _NUMBER.fullmatch(value):
                self.shifts[name[0]] = int(value) * (12 if name == "octave" else 1)
            elif name in ("octave", "transpose", "t", "shift", "sound", "instrument"):
                tell(f"{name}={value[:20]} is not understood, so those notes are not transposed")
        if clef := CLEF.search(re.sub('"[^"]*"', "", text)):
            self.shifts["clef"] = _CLEF_SEMITONES.get(clef["octave"], 0)
