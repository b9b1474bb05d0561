import json
import subprocess
import sys

from click.testing import CliRunner

from livestyle.cli.styles import command


def test_the_table_and_the_json_agree_on_numbers():
    styles = [json.loads(line) for line in CliRunner().invoke(command, ["--json"]).stdout.splitlines()]
    rows = [line.split()[:2] for line in CliRunner().invoke(command).stdout.splitlines()]
    assert rows == [[str(number), style["name"]] for number, style in enumerate(styles)]
    assert all(style["licence"] and style["number"] == number for number, style in enumerate(styles))


def test_a_broken_preset_is_reported_and_text_stays_text(user_presets):
    (user_presets / "broken.yaml").write_text("extends: jig\namount: lots")
    (user_presets / "loud.yaml").write_text('extends: jig\ndescription: "\\e[2J"')
    result = CliRunner().invoke(command)
    assert result.exit_code == 0
    assert "broken.yaml, line 2" in result.stderr
    assert result.stdout.splitlines()[-1].split()[1:] == ["loud", "\\x1b[2J"]


def test_listing_does_not_wait_for_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "livestyle", "styles"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "yaml" in imports
    assert "numpy" not in imports
