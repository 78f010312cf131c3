"""demo."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

import click

from ...engine.queries.shell import command_line
from .. import output
from ..exits import Exit
from ..options import PATH, json_option, logging_options

_SAMPLES = Path(__file__).parents[1] / "demo"
_EXPERIMENT = "support.yaml"


@click.command()
@click.argument("folder", type=PATH, default="evalledger-demo", metavar="[DIR]")
@json_option
@logging_options
def demo(folder: Path, as_json: bool) -> None:
    """Run a sample experiment offline, with no key.

    Its files are written to DIR, which is evalledger-demo by default. Any that exist are kept.
    """
    from ..render.demo import demo_blocks, introduction, things_to_try
    from .session import run_and_report

    for name in (_EXPERIMENT, "tickets.csv", "agent.py"):
        if not (folder / name).exists():
            output.save(folder / name, [(_SAMPLES / name).read_bytes()])
    file = folder / _EXPERIMENT
    run = partial(run_and_report, file, flags={}, ask="unless simulated", as_json=as_json)
    # An edited sample may call real models, and ask another question.
    if not _is_unedited(file) or click.get_current_context().meta.get("log_json"):
        sys.exit(run())

    output.note(introduction(file))
    code = run(in_brief=demo_blocks)
    if code != Exit.PAUSED:
        first = [*_activation(), command_line(["cd", str(folder)])]
        output.note(things_to_try(first, _python()))
    sys.exit(code)


def _is_unedited(file: Path) -> bool:
    try:
        return file.read_bytes() == (_SAMPLES / _EXPERIMENT).read_bytes()
    except OSError:
        return False  # The run will say why.


def _activation() -> list[str]:
    """`uv run` puts evalledger on the path for that one command only."""
    script = Path(sys.executable).with_name("activate")
    if "UV_RUN_RECURSION_DEPTH" not in os.environ or not script.exists():
        return []
    if script.is_relative_to(Path.cwd()):
        script = script.relative_to(Path.cwd())
    if sys.platform == "win32":
        return [command_line([str(script)])]
    return [command_line(["source", str(script)])]


def _python() -> str:
    for name in ("python", "python3"):
        if shutil.which(name):
            return name
    return command_line([sys.executable])
