"""schema and completion."""

import click
from click.shell_completion import get_completion_class

from .. import output


@click.command()
def schema() -> None:
    """Print the JSON Schema of the experiment file."""
    from ...engine.experiment.schema import experiment_schema

    output.print_json(experiment_schema())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's completion script.

    To use it in bash:  eval "$(evalledger completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer is not None
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "evalledger", "_EVALLEDGER_COMPLETE").source()
    output.write(script + "\n")


COMMANDS = (schema, completion)
