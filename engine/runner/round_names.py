"""The name given to `--round`, and the warnings that go with changing rounds."""

from collections.abc import Iterator

from ...journal.design import Design
from ...projections.folds.state import State
from ...projections.formatting import Notice
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..queries.round_names import tidy
from ..queries.shell import command_line
from ..work.workload import Workload
from .flags import Flags

LONGEST_NAME = 100
_ADVICE = "Give a short name, such as today's date."


def round_name(flags: Flags, secrets: Secrets) -> str | None:
    given = flags.get("round")
    if given is None:
        return None
    if flags.get("calibrate"):
        raise InputError("--round: a calibration has no answers to buy. Leave it out.")
    name = tidy(given)
    if not name:
        raise InputError(f"--round: the name is empty. {_ADVICE}")
    if len(name) > LONGEST_NAME:
        raise InputError(f"--round: the name has more than {LONGEST_NAME} characters. {_ADVICE}")
    for character in name:
        if not character.isprintable():
            found = f"U+{ord(character):04X}, which cannot be printed"
            raise InputError(f"--round: the name holds {found}. {_ADVICE}")
    if secrets.found_in(name):
        raise InputError(f"--round: the name holds a secret, and would be journaled. {_ADVICE}")
    return name


def round_notices(state: State, workload: Workload) -> Iterator[Notice]:
    now = workload.design
    last = state.revisions.design
    if not isinstance(now, Design) or last is None or last.round in (None, now.round):
        return
    assert last.round is not None
    flag = command_line(["--round", last.round])
    revision = state.revisions.design_revision
    last_run = next(run for run in reversed(state.runs.all) if run.revision == revision)
    if not last_run.finished:
        message = f'The round "{last.round}" is unfinished. To finish it instead, give {flag}.'
        yield Notice("round_unfinished", message)
    elif now.round is None:
        message = (
            f'The last run was in the round "{last.round}". This one is in none, and does not use '
            f"that round's answers. To go on with those, give {flag}."
        )
        yield Notice("round_left", message)
