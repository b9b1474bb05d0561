"""Options and parameter types that several commands share. Light to import: no NumPy and no YAML."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from livestyle.engine.setup import RANGES, WORDS, Setup
from livestyle.engine.time.delay import ONE_BAR, Delay
from livestyle.errors import LivestyleError
from livestyle.models.choices import Method
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.pitch import parse_pitch

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Number(click.FloatRange):
    """A number from `min` to `max`. click's own range lets NaN through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if number != number:
            self.fail(f"{value} is not a number.", param, ctx)
        return number


class Parsed(click.types.StringParamType):
    """An option's type that is read by `parse`. The word `auto` stands for the value given as `auto`."""

    def __init__(self, name: str, parse: Callable[[str], object], auto: object = None) -> None:
        self.name = name
        self._parse, self._auto = parse, auto

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._auto if value.strip().lower() == "auto" else self._parse(value)
        except LivestyleError as error:
            self.fail(str(error), param, ctx)


def setting(name: str) -> click.IntRange | Number:
    """Return the type of the option for the field `name` of `Setup`, so that an error names the option."""
    low, high = RANGES[name]
    return click.IntRange(low, int(high)) if isinstance(low, int) else Number(low, high)


AMOUNT = setting("amount")
BPM = setting("bpm")
KEY = Parsed("key", Key.parse)
METER = Parsed("meter", Meter.parse)
SEED = setting("seed")

amount_option = click.option(
    "--amount",
    type=AMOUNT,
    default=1.0,
    metavar="X",
    help="0 leaves the melody as it is, 1 (the default) is the preset's setting, 2 is the most.",
)
method_option = click.option(
    "--method",
    type=click.Choice(get_args(Method), case_sensitive=False),
    help="m1 to m3 keep the number of notes; elastic also adds and merges them. Default: the preset's.",
)
from_option = click.option(
    "--from", "source", metavar="STYLE", help="The style that the melody is in. Default: a general model."
)
key_option = click.option(
    "--key", type=KEY, help="Like D, Bb or F#m. Default: heard from the melody and chords."
)
meter_option = click.option(
    "--meter", type=METER, help="Like 3/4 or 6/8. Default: the file's or clock's, or 4/4."
)
bpm_option = click.option(
    "--bpm",
    type=BPM,
    metavar="BPM",
    help="Beats a minute, with dotted quarters in compound time. Default: the file's or clock's, or 120.",
)


def one_seed_option(help: str, default: int | None = None) -> Callable[[_Command], _Command]:
    """Return a `--seed` option that refuses to be repeated, where click would silently take the last."""

    def only(ctx: click.Context, param: click.Parameter, seeds: tuple[int, ...]) -> int | None:
        if len(seeds) > 1:
            raise click.BadParameter("give it once; only `convert` can make several variations at a time.")
        return seeds[0] if seeds else default

    return click.option("--seed", type=SEED, metavar="N", multiple=True, callback=only, help=help)


seed_option = one_seed_option("Another number gives another variation; the same gives the same.")
force_option = click.option(
    "--force",
    is_flag=True,
    help="Also replace files whose names livestyle chose, unless read-only.",
)
delay_option = click.option(
    "--delay",
    type=Parsed("delay", Delay.parse, auto=ONE_BAR),
    default=str(ONE_BAR),
    help="How late the answer comes: 0, whole beats or bars like 2beats or 4bars, or loop. Default: 1bar.",
)
accompaniment_option = click.option(
    "--accompaniment",
    type=click.Choice(WORDS["accompaniment"], case_sensitive=False),
    default=Setup().accompaniment,
    help="Move the other notes into the melody's feel and mode, keep them as they are, or leave them out.",
    show_default=True,
)
split_option = click.option(
    "--split",
    type=Parsed("key", parse_pitch, auto=0),
    default=0,
    help="The lowest key of the melody, like C4 or 60. Default: found by listening.",
)
output_option = click.option(
    "-o",
    "--output",
    metavar="OUT",
    required=True,
    type=click.Path(path_type=Path),
    help="A .mid file, a .wav, a piano roll as .svg or .png; or, with no suffix, a folder.",
)
