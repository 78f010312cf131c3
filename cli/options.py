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
        help="Log; -vv for more.",
    ),
    click.option(
        "--log-json",
        is_flag=True,
        expose_value=False,
        callback=_remember,
        help="Log as JSON Lines.",
    ),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
journal_option = click.option(
    "--journal",
    type=PATH,
    metavar="DIR",
    help="The journal, if not .evalledger/<file stem> beside the file.",
)
at_option = click.option("--at", type=click.IntRange(min=1), metavar="N", help="As of event N.")
output_option = click.option(
    "-o", "--output", "path", type=PATH, default="-", metavar="F", help="Write to a file."
)
target_options = stacked(click.argument("target", type=PATH), journal_option, json_option)
