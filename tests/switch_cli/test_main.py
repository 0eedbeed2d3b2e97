import tomllib

from support.commands import switch
from support.compose import ROOT


def test_the_version_is_that_of_the_release():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert switch("--version").stdout.strip() == project["version"]


def test_the_help_cuts_no_command_s_summary_short():
    summaries = switch("--help", env={"COLUMNS": "80"}).stdout.partition("Commands:")[2]
    assert "play" in summaries
    assert "..." not in summaries
