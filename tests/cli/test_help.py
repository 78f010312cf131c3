import re

import click
import pytest

from evalledger.cli import main
from support.project import cli


def test_help_lists_every_command_once_with_its_whole_summary_on_one_line():
    listed = re.findall(r"(?m)^  ([a-z]+)  +(.+)", cli("--help").stdout)
    summaries = [(name, each.help.splitlines()[0]) for name, each in main.commands.items()]
    assert sorted(listed) == sorted(summaries)
    assert all(summary.endswith(".") for _, summary in summaries)


@pytest.mark.parametrize("name", main.commands)
def test_every_flag_has_help_and_every_argument_is_explained(name):
    command = main.commands[name]
    explanation = f"{command.help} {command.epilog}".upper()
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            assert (parameter.help or "").endswith("."), parameter.name
        else:
            assert re.search(r"\w+", parameter.metavar or parameter.name)[0].upper() in explanation
