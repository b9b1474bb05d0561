"""What the elastic decoder pays and is paid, in nats.

These are the same for every style. What differs is in a style's `Habits`, which training calibrates
by running this very decoder, so a change here calls for retraining the presets.
"""

from livestyle.restyle.target import Licence, reluctance

# The torus and the habits describe the same notes, so each counts for a part.
TORUS_WEIGHT = 0.4
HABITS_WEIGHT = 0.7
FUNCTION_WEIGHT = 0.2  # the refined edit model's α1

_LINE = {
    "torus": TORUS_WEIGHT,
    "noise": 0.6,  # added to every score, so that the line is drawn from the style and not its one mode
    "echo": 8.0,  # for a note that an earlier bar of the same shape had
    "variety": 5.0,  # for leaving a rhythm that has grown stale
    "foreign": 2.0,  # a pitch outside the key, which must also resolve by a semitone
    "shunned": 3.0,  # a pitch of the key that the style does without
    "unresolved": 1.0,  # leaping away from an added dissonance
    "monotony": 1.5,  # an added note that see-saws or drums
    "restrike": 0.7,  # an added note that only repeats the last, which is otherwise the cheapest ornament
    "linger": 0.3,  # a tick for which an added pitch is held past a passing note's length
    "cadence": 0.7,  # a tick for which a phrase rests on another note than its own
    "disturb": 1.0,  # ornamenting the end of a phrase
    "mask": 0.8,  # adding another pitch just where a played note starts
}
_EDITS = {
    "keep": 1.5,  # for matching a played note; like the next three, times the note's weight
    "alter": 1.3,  # a semitone squared
    "shift": 0.04,  # a tick squared
    "lose": 6.0,  # a played note that nothing near it stands for
    "stray": 0.4,  # a tick spent a standard deviation of the tune away from it
    "insert": 0.3,
    "crowding": 8.0,  # a note that makes the line twice as busy as wanted
}
_FIRM = 20  # past this, holding to the source's curve would forbid the edits that are allowed


def prices(licence: Licence, variance: float, note_bonus: float) -> dict[str, float]:
    """`variance` is the tune's, in semitones squared: a figure that suits a wide tune buries a narrow one."""
    overall, pitch, density = (
        reluctance(licence.amount),
        reluctance(licence.pitch),
        reluctance(licence.density),
    )
    return _LINE | {
        "note": note_bonus,
        "keep": _EDITS["keep"] * density + 4 * max(0, density - 1),
        "alter": _EDITS["alter"] * pitch + 4 * max(0, pitch - 1),
        "shift": _EDITS["shift"] * reluctance(licence.rhythm) ** 2,
        "lose": _EDITS["lose"] * min(overall, _FIRM),
        "stray": _EDITS["stray"] * min(overall, _FIRM) / (variance + 2),
        "insert": _EDITS["insert"] * density + 3 * max(0, density - 1),
        "wander": max(0, pitch - overall),  # where pitch is held back more than the rest, ornaments are too
        "crowding": _EDITS["crowding"] * min(licence.density, 1),
    }
