"""meter."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from .. import output
from ..exits import Exit
from ..options import PATH, logging_options


# Whatever follows the program's name is the program's own, with or without `--` before it.
@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option(
    "--journal",
    type=PATH,
    default=Path(".evalledger/meter"),
    metavar="DIR",
    help="The journal's folder. The default is .evalledger/meter.",
)
@click.option(
    "--limit-usd",
    metavar="X",
    help="The most dollars to spend, counting earlier runs on this journal.",
)
@click.option("--per-run-usd", metavar="X", help="The most dollars to spend in this run alone.")
@click.option(
    "--file",
    type=PATH,
    metavar="FILE",
    help="Take models, prices and limits from this experiment file.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="Allow each reply at most N tokens. By default, a request that sets no cap gets 16,384.",
)
@click.option(
    "--replay",
    is_flag=True,
    help="Answer repeated requests with saved replies, and send only the rest.",
)
@click.option(
    "--offline",
    is_flag=True,
    help="Answer repeated requests with saved replies, and refuse the rest.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen on this port of 127.0.0.1. The default is any free one.",
)
@logging_options
def meter(command: tuple[str, ...], **flags: Any) -> None:
    """Run any program, and record and limit its model calls.

    The program's OpenAI, Anthropic or Google SDK is pointed at a local proxy, as in

    \b
      evalledger meter --limit-usd 5 -- python agent.py

    With no COMMAND, the proxy serves until it is interrupted, and prints the variables to set.
    """
    from ...engine.diagnostics import configure_logging
    from ...engine.meter.launch import Launch, MeterFlags
    from ...engine.meter.program import end_as_by_ctrl_c
    from ..render.layout.terminal import show
    from ..render.metering import summary_blocks

    logging_flags = click.get_current_context().meta
    configure_logging(logging_flags.get("verbose", 0), logging_flags.get("log_json", False))
    launch = Launch(MeterFlags(**flags), command)
    summary = launch.run(on_ready=_print_variables)
    show(summary_blocks(summary, flags["journal"]), err=True)
    if launch.was_ended_by_ctrl_c:
        end_as_by_ctrl_c()
    sys.exit(Exit.PAUSED if summary.was_refused else summary.exit_code)


def _print_variables(variables: Mapping[str, str]) -> None:
    from ...engine.queries.shell import set_command

    output.note("The meter is serving until it is interrupted. Give a program these variables:")
    output.say("\n".join(set_command(name, value) for name, value in variables.items()))


COMMANDS = (meter,)
