"""The group of commands, and how errors become exit codes."""

import atexit
import gc
import sys
import traceback
from typing import Any

import click

from ..engine.errors import InputError
from ..journal.errors import JournalError
from . import output
from .commands import auditing, cancelling, metering, querying, running, settling, setup
from .exits import Exit
from .help import write_commands
from .options import logging_options
from .streams import surviving_closed_streams


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(self.commands, formatter)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Python would end by searching every library's objects for garbage, which is a sixth of a
        # short run. Loading users' Python takes this back.
        atexit.register(gc.freeze)
        # httpx loads its own command line, with pygments and much of rich, unless it cannot.
        sys.modules.setdefault("httpx._main", None)  # pyright: ignore[reportArgumentType]
        return super().__call__(*arguments, **options)

    def main(self, *arguments: Any, **options: Any) -> Any:
        with surviving_closed_streams():
            return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        # A large journal makes millions of small objects and hardly a cycle, so collect seldom.
        # A run's imports make nearly this many, and are then exempt.
        gc.set_threshold(100_000, 20, 100)
        try:
            return super().invoke(ctx)
        except InputError as error:
            output.note(str(error))
            ctx.exit(Exit.BAD_INPUT)
        except JournalError as error:
            output.note(str(error))
            ctx.exit(Exit.BAD_JOURNAL)
        except (KeyboardInterrupt, click.Abort):
            ctx.exit(Exit.INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            # Python's own exit code for this is 1, which would read as a failed decision.
            advice = "This is a bug in evalledger. The journal is safe to resume."
            output.note(traceback.format_exc() + advice)
            ctx.exit(Exit.BUG)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evalledger")
@logging_options
def main() -> None:
    """Compare prompts, models and agents under a hard spending limit.

    Every call is saved in a journal, so a run can resume and account for what it cost. Start with
    `evalledger demo`. `evalledger COMMAND --help` explains a command.
    """


for _module in (running, cancelling, metering, querying, auditing, settling, setup):
    for _command in _module.COMMANDS:
        main.add_command(_command)
