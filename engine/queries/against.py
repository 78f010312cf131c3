"""Finds what `--against` names: another experiment, or earlier results of the same journal."""

import os
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal import store
from ...projections.folds.state import State
from ...projections.folds.stints import Stint, stints
from ...projections.formatting import counted
from ..errors import InputError, suggest
from .locations import StrPath, journal_for
from .round_names import tidy
from .shell import command_line
from .snapshots import Snapshot, snapshot

if TYPE_CHECKING:
    from ...projections.comparison.earlier.earlier_results import EarlierResults

PREVIOUS = "previous"
_SEE_STATUS = "`evalledger status` lists those that were run."
_LONGEST_NUMBER = 9


class Other(Struct, frozen=True):
    """The results that the reported ones are compared with."""

    seen: Snapshot
    name: str
    earlier: "EarlierResults | None" = None
    """None for another experiment."""
    renamed: dict[str, str] = {}
    """The names that arms had in earlier results, if they have others now."""


def names_earlier_results(against: str) -> bool:
    """A path that leads to a journal stays one, as it was before these names had a meaning."""
    if against != PREVIOUS and not against.startswith(("revision:", "round:")):
        return False
    path = Path(against)
    return not store.exists(path) and not (path.is_file() and store.exists(journal_for(path)))


@contextmanager
def compared_with(seen: Snapshot, against: StrPath | None) -> Generator[Other | None]:
    if against is None:
        yield None
    elif isinstance(against, str) and names_earlier_results(against):
        from ...projections.comparison.earlier.edits import renamed_arms

        earlier = replace(_earlier(seen.state, against), hide_secrets=_without_secrets)
        now = stints(seen.state)[-1].revision
        renamed = renamed_arms(seen.state.revisions, earlier.stint.revision, now)
        yield Other(replace(seen, state=earlier.state), earlier.name, earlier, renamed)
    else:
        _refuse_a_bare_name(seen.state, str(against))
        with snapshot(against) as other:
            if seen.state.revisions.design is None or other.state.revisions.design is None:
                raise InputError(
                    "--against: both journals must hold an experiment, not only a calibration "
                    "or a metered program's calls."
                )
            yield Other(other, other.state.revisions.name)


def _refuse_a_bare_name(state: State, name: str) -> None:
    """A round's name or a revision's number, where there is no such path."""
    if os.path.exists(name):
        return
    meant: list[str] = []
    if name.isdecimal():
        meant.append(f"revision:{name}")
    if any(stint.design.round == tidy(name) for stint in stints(state)):
        meant.append(f"round:{name}")
    if meant:
        flags = " or ".join(command_line(["--against", each]) for each in meant)
        raise InputError(f'--against: there is no file or journal "{name}". Did you mean {flags}?')


def _earlier(state: State, against: str) -> "EarlierResults":
    # This is slow to load, and `spend` does without it.
    from ...projections.comparison.earlier.earlier_results import previous, results_of

    history = stints(state)
    if not history:
        raise InputError(f"--against {against}: no experiment has been run in this journal.")
    if against == PREVIOUS:
        if found := previous(state, history):
            return found
        raise InputError(
            "--against previous: no earlier revision or round has other answers or grades. "
            "Edit the experiment and run it again, or use `evalledger run --round NAME`."
        )
    kind, _, name = against.partition(":")
    if kind == "round":
        return results_of(state, _of_round(history, name))
    return results_of(state, _of_revision(state, history, name))


def _of_round(history: Sequence[Stint], name: str) -> Stint:
    if found := [stint for stint in history if stint.design.round == tidy(name)]:
        return _last_but_the_current(found, history)
    rounds = dict.fromkeys(stint.design.round for stint in history if stint.design.round)
    advice = suggest(name, rounds) if rounds else "Nothing has been run with --round."
    raise InputError(f'--against: there is no round "{name}". {advice}')


def _of_revision(state: State, history: Sequence[Stint], name: str) -> Stint:
    name = name.strip()
    if not name.isdecimal() or len(name) > _LONGEST_NUMBER:
        raise InputError(f"--against: give a revision's number, as in revision:1. {_SEE_STATUS}")
    number = int(name)
    if found := [stint for stint in history if stint.revision == number]:
        return _last_but_the_current(found, history)
    if not 1 <= number <= len(state.revisions.all):
        has = counted(len(state.revisions.all), "revision")
        raise InputError(f"--against: there is no revision {number}; the journal has {has}.")
    raise InputError(
        f"--against: revision {number} has no answers. It is a calibration's or a metered "
        f"program's, or was never run. {_SEE_STATUS}"
    )


def _last_but_the_current(found: Sequence[Stint], history: Sequence[Stint]) -> Stint:
    """Unless there is no other."""
    earlier = [stint for stint in found if stint is not history[-1]]
    return (earlier or found)[-1]


def _without_secrets(settings: dict[str, Any]) -> dict[str, Any]:
    from ..endpoints.secrets.secrets import Secrets, without_secrets
    from ..endpoints.secrets.typed import masked

    return Secrets(settings).scrub_value(masked(without_secrets(settings)))
