"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
SPLIT = click.Choice(["train", "validation", "test"], case_sensitive=False)


def stacked(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that does what these would, written one above another."""

    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _remember(ctx: click.Context, parameter: click.Parameter, value: object) -> None:
    """Keep a logging flag in `meta`, since it may come before the command's name or after it."""
    if value:
        ctx.meta[parameter.name or ""] = value


logging_options = stacked(
    click.option(
        "-v",
        "--verbose",
        count=True,
        expose_value=False,
        callback=_remember,
        help="Log failures and pauses; with -vv, every attempt too.",
    ),
    click.option(
        "--log-json",
        is_flag=True,
        expose_value=False,
        callback=_remember,
        help="Write logs to standard error as JSON Lines.",
    ),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
journal_option = click.option(
    "--journal",
    type=PATH,
    metavar="DIR",
    help="The journal's folder. By default, that of NAME.yaml is .evalledger/NAME beside it.",
)
TARGET_HELP = "TARGET is an experiment file, or the folder of a journal."
at_option = click.option(
    "--at",
    type=click.IntRange(min=1),
    metavar="N",
    help="Give the figures as they were at event N of the journal.",
)
output_option = click.option(
    "-o",
    "--output",
    "path",
    type=PATH,
    default="-",
    metavar="FILE",
    help="Write to this file, and not to standard output.",
)
target_options = stacked(click.argument("target", type=PATH), journal_option, json_option)
