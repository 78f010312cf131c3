"""The list of commands in `--help`, by the user's job."""

from collections.abc import Mapping

import click

JOBS = {
    "Run an experiment": ("demo", "plan", "run", "cancel"),
    "Limit any program": ("meter",),
    "Read the results": ("report", "show", "status", "list"),
    "Check the judges": ("label", "calibrate", "recheck"),
    "Account for the money": ("spend", "reconcile", "settle"),
    "Inspect or move a journal": ("log", "verify", "export", "import"),
    "Set up an editor or a shell": ("schema", "completion"),
}


def write_commands(commands: Mapping[str, click.Command], formatter: click.HelpFormatter) -> None:
    """A summary is the first line of a command's help. In a narrow terminal it wraps."""
    width = max(map(len, commands))
    for job, names in JOBS.items():
        rows = [(name.ljust(width), _summary(commands[name])) for name in names]
        with formatter.section(job):
            formatter.write_dl(rows)


def _summary(command: click.Command) -> str:
    return (command.help or "").partition("\n")[0]
