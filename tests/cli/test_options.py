import click
import pytest
from click.testing import CliRunner

from livestyle.cli import group, options
from livestyle.music.key import Key
from livestyle.music.meter import Meter


@click.command()
@options.amount_option
@options.method_option
@options.from_option
@options.key_option
@options.meter_option
@options.bpm_option
@options.seed_option
def command(**given):
    return given


def parse(line):
    return command.main(line.split(), standalone_mode=False)


def test_options_as_they_are_typed():
    found = parse("--amount 0 --method M3 --from jig --key f#m --meter 6/8 --bpm 96.5 --seed 3")
    assert list(found.values()) == [0, "m3", "jig", Key(6, True), Meter(6, 8), 96.5, 3]


def test_what_is_not_given_is_left_to_the_preset_or_the_file():
    assert {name: value for name, value in parse("--key auto").items() if value is not None} == {"amount": 1}


@pytest.mark.parametrize(
    "line",
    [
        "--amount nan",
        "--amount 2.1",
        "--bpm NaN",
        "--bpm inf",
        "--bpm 0",
        "--key H",
        "--meter 4/5",
        "--seed -1",
    ],
)
def test_bad_values_name_their_option(line):
    result = CliRunner().invoke(command, line.split())
    assert result.exit_code == 2
    assert f"Invalid value for '{line.split()[0]}'" in result.stderr


@pytest.mark.parametrize("name", ["run", "generate", "train", "evaluate"])
def test_a_second_seed_is_refused_where_only_one_can_be_used(name):
    result = CliRunner().invoke(group, [name, "--seed", "1", "--seed", "2"])
    assert (result.exit_code, "give it once" in result.output) == (2, True)
